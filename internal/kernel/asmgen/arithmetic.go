package asmgen

import (
	"fmt"
	"math"
)

func (k *Kernel) vec(amd64, arm64 string, sources ...*value) Vec {
	return Vec{k.define(vector, amd64, arm64, sources...)}
}

func (k *Kernel) binary(amd64, arm64 string, a, b Vec) Vec {
	return k.vec(amd64+" {2}, {1}, {0}", both(arm64+" V{2}.S4, V{1}.S4, V{0}.S4"), a.value, b.value)
}

// Const returns x in every lane.
func (k *Kernel) Const(x float32) Vec {
	bits := math.Float32bits(x)
	if bits == 0 {
		return k.vec("VXORPS {0}, {0}, {0}", both("VMOVI $0, V{0}.B16"))
	}
	return k.vec("VBROADCASTSS "+k.file.constant(bits)+", {0}", fmt.Sprintf("MOVD $0x%08x, R16; ", bits)+both("VDUP R16, V{0}.S4"))
}

// Copy returns a value that FMA, FNMA or Set can change without changing v.
func (k *Kernel) Copy(v Vec) Vec {
	return k.vec("VMOVAPS {1}, {0}", both("VMOV V{1}.B16, V{0}.B16"), v.value)
}

// Set changes dst to v, as in k.Set(sum, k.Add(sum, x)).
func (k *Kernel) Set(dst, v Vec) {
	v.assignedTo = dst.value
	k.emit("VMOVAPS {1}, {0}", both("VMOV V{1}.B16, V{0}.B16"), dst.value, v.value)
}

// FMA adds a*b to sum in place, rounding once.
func (k *Kernel) FMA(sum, a, b Vec) {
	k.emit("VFMADD231PS {2}, {1}, {0}", both("VFMLA V{2}.S4, V{1}.S4, V{0}.S4"), sum.value, a.value, b.value)
}

// FNMA takes a*b from sum in place, rounding once.
func (k *Kernel) FNMA(sum, a, b Vec) {
	k.emit("VFNMADD231PS {2}, {1}, {0}", both("VFMLS V{2}.S4, V{1}.S4, V{0}.S4"), sum.value, a.value, b.value)
}

// Add returns a+b.
func (k *Kernel) Add(a, b Vec) Vec { return k.binary("VADDPS", "VFADD", a, b) }

// Sub returns a-b.
func (k *Kernel) Sub(a, b Vec) Vec { return k.binary("VSUBPS", "VFSUB", a, b) }

// Mul returns a*b.
func (k *Kernel) Mul(a, b Vec) Vec { return k.binary("VMULPS", "VFMUL", a, b) }

// Div returns a/b.
func (k *Kernel) Div(a, b Vec) Vec { return k.binary("VDIVPS", "VFDIV", a, b) }

// Min returns the lesser of a and b. NaN and the sign of zero depend on the architecture.
func (k *Kernel) Min(a, b Vec) Vec { return k.binary("VMINPS", "VFMIN", a, b) }

// Max returns the greater of a and b. NaN and the sign of zero depend on the architecture.
func (k *Kernel) Max(a, b Vec) Vec { return k.binary("VMAXPS", "VFMAX", a, b) }

// MaxBits compares a and b as unsigned integers. On magnitudes it is a Max that always keeps NaN.
func (k *Kernel) MaxBits(a, b Vec) Vec { return k.binary("VPMAXUD", "VUMAX", a, b) }

// Sqrt returns the square root of v.
func (k *Kernel) Sqrt(v Vec) Vec {
	return k.vec("VSQRTPS {1}, {0}", both("VFSQRT V{1}.S4, V{0}.S4"), v.value)
}

// InverseSqrt returns 1/√v to about 22 bits, for v that is positive, finite and normal. Each architecture rounds it differently.
func (k *Kernel) InverseSqrt(v Vec) Vec {
	estimate := "VRSQRTPS"
	if k.Lanes == WideLanes {
		estimate = "VRSQRT14PS"
	}
	// NEON's own estimate is too rough for one step of Newton's method.
	y := k.vec(estimate+" {1}, {0}", both("VFSQRT V{1}.S4, V{0}.S4"), v.value)
	one := k.vec("", fmt.Sprintf("MOVD $0x%08x, R16; ", math.Float32bits(1))+both("VDUP R16, V{0}.S4"))
	k.emit("", both("VFDIV V{0}.S4, V{1}.S4, V{0}.S4"), y.value, one.value)
	miss := k.vec("VMULPS {2}, {1}, {0}", "", v.value, y.value)
	factor := k.vec("VBROADCASTSS "+k.file.constant(math.Float32bits(3))+", {0}", "")
	k.emit("VFNMADD231PS {2}, {1}, {0}; VBROADCASTSS "+k.file.constant(math.Float32bits(0.5))+", {1}; VMULPS {1}, {2}, {2}; VMULPS {0}, {2}, {2}",
		"", factor.value, miss.value, y.value)
	return y
}

// Abs returns the magnitude of v.
func (k *Kernel) Abs(v Vec) Vec {
	// Shifting the sign out needs no register for a mask.
	return k.vec("VPADDD {1}, {1}, {0}; VPSRLD $1, {0}, {0}", both("VFABS V{1}.S4, V{0}.S4"), v.value)
}

// ShiftLeft shifts the bits of each lane. Shifting x + (3<<22 + 127) by 23 gives 2 to the power round(x).
func (k *Kernel) ShiftLeft(v Vec, bits int) Vec {
	return k.vec(fmt.Sprintf("VPSLLD $%d, {1}, {0}", bits), both(fmt.Sprintf("VSHL $%d, V{1}.S4, V{0}.S4", bits)), v.value)
}

// ShiftRight shifts the bits of each lane, and fills with zeros.
func (k *Kernel) ShiftRight(v Vec, bits int) Vec {
	return k.vec(fmt.Sprintf("VPSRLD $%d, {1}, {0}", bits), both(fmt.Sprintf("VUSHR $%d, V{1}.S4, V{0}.S4", bits)), v.value)
}

// Or returns the bits that are set in a or b.
func (k *Kernel) Or(a, b Vec) Vec {
	return k.vec("VORPS {2}, {1}, {0}", both("VORR V{2}.B16, V{1}.B16, V{0}.B16"), a.value, b.value)
}

// And returns the bits that are set in both a and b.
func (k *Kernel) And(a, b Vec) Vec {
	return k.vec("VANDPS {2}, {1}, {0}", both("VAND V{2}.B16, V{1}.B16, V{0}.B16"), a.value, b.value)
}

// FromInt returns the value of lanes that hold signed integers.
func (k *Kernel) FromInt(v Vec) Vec {
	return k.vec("VCVTDQ2PS {1}, {0}", both("VSCVTF V{1}.S4, V{0}.S4"), v.value)
}

// ToInt returns the nearest signed integers, and the even one in a tie. They must fit 32 bits.
func (k *Kernel) ToInt(v Vec) Vec {
	return k.vec("VCVTPS2DQ {1}, {0}", both("VFCVTNS V{1}.S4, V{0}.S4"), v.value)
}

// Reduce combines all lanes of v into lane 0, with an operation such as k.Add or k.Max.
func (k *Kernel) Reduce(v Vec, op func(a, b Vec) Vec) Vec {
	if k.Lanes == WideLanes {
		v = op(v, k.vec("VEXTRACTF64X4 $1, {1}, {0y}", "", v.value))
	}
	v = op(v, k.High(v))
	v = op(k.Unzip(v, v))
	return op(k.Unzip(v, v))
}

// High returns lanes 4 to 7 of v in lanes 0 to 3. The other lanes mean nothing.
func (k *Kernel) High(v Vec) Vec {
	if k.Lanes == WideLanes {
		return k.vec("VEXTRACTF32X4 $1, {1}, {0x}", "", v.value)
	}
	return k.vec("VEXTRACTF128 $1, {1}, {0x}", "VMOV V{1h}.B16, V{0}.B16", v.value)
}

// Zip returns a0 b0 a1 b1 and a2 b2 a3 b3. Like all shuffles, it treats each later four lanes as it does the first.
func (k *Kernel) Zip(a, b Vec) (low, high Vec) {
	return k.binary("VUNPCKLPS", "VZIP1", a, b), k.binary("VUNPCKHPS", "VZIP2", a, b)
}

// Unzip returns a0 a2 b0 b2 and a1 a3 b1 b3.
func (k *Kernel) Unzip(a, b Vec) (even, odd Vec) {
	return k.binary("VSHUFPS $0x88,", "VUZP1", a, b), k.binary("VSHUFPS $0xdd,", "VUZP2", a, b)
}

// Transpose swaps the rows and columns of four vectors.
func (k *Kernel) Transpose(rows ...Vec) (columns [4]Vec) {
	a, b := k.Zip(rows[0], rows[2])
	c, d := k.Zip(rows[1], rows[3])
	columns[0], columns[1] = k.Zip(a, c)
	columns[2], columns[3] = k.Zip(b, d)
	return columns
}

// PickBytes returns, for each of the 16 bytes of order, the byte of v that it numbers, or zero for 0xff.
func (k *Kernel) PickBytes(v, order Vec) Vec {
	return k.vec("VPSHUFB {2}, {1}, {0}", both("VTBL V{2}.B16, [V{1}.B16], V{0}.B16"), v.value, order.value)
}

// Flip returns v3 v2 v1 v0.
func (k *Kernel) Flip(v Vec) Vec {
	return k.vec("VPSHUFD $0x1b, {1}, {0}", both("VREV64 V{1}.S4, V{0}.S4; VEXT $8, V{0}.B16, V{0}.B16, V{0}.B16"), v.value)
}

// Window returns a function that gives the lanes of a from some lane on, followed by the first of b.
func (k *Kernel) Window(a, b Vec) func(lane int) Vec {
	if k.Lanes == WideLanes {
		return func(lane int) Vec {
			return k.vec(fmt.Sprintf("VALIGND $%d, {1}, {2}, {0}", lane), "", a.value, b.value)
		}
	}
	middle := k.vec("VPERM2F128 $0x21, {2}, {1}, {0}", "VMOV V{1h}.B16, V{0}.B16; VMOV V{2}.B16, V{0h}.B16", a.value, b.value)
	k.emit("", "", b.value) // NEON would overwrite b too soon, if it gave up its register.
	return func(lane int) Vec {
		runs := [...]Vec{a, middle, b}
		low, high, bytes := runs[lane/4], runs[lane/4+1], 4*(lane%4)
		if bytes == 0 {
			return k.Copy(low)
		}
		return k.vec(fmt.Sprintf("VPALIGNR $%d, {1}, {2}, {0}", bytes), both(fmt.Sprintf("VEXT $%d, V{2}.B16, V{1}.B16, V{0}.B16", bytes)), low.value, high.value)
	}
}

// Reverse returns all lanes of v, the last first.
func (k *Kernel) Reverse(v Vec) Vec {
	if k.Lanes == WideLanes {
		return k.vec("VPERMPS {1}, {2}, {0}", "", v.value, k.indices(func(lane int) int { return WideLanes - 1 - lane }).value)
	}
	return k.Flip(k.Window(v, v)(4))
}

// ToBFloat returns the lanes of a and then those of b, rounded to bfloat16, two to a lane. Like DotPairs, it is
// only for wide kernels, on CPUs with AVX512_BF16.
func (k *Kernel) ToBFloat(a, b Vec) Vec {
	return k.vec("VCVTNE2PS2BF16 {1}, {2}, {0}", "", a.value, b.value)
}

// DotPairs adds to each lane of sum the products of both its bfloat16 numbers in a with those in b.
func (k *Kernel) DotPairs(sum, a, b Vec) {
	k.emit("VDPBF16PS {2}, {1}, {0}", "", sum.value, a.value, b.value)
}
