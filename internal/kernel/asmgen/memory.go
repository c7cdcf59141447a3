package asmgen

import "fmt"

// at returns the operand for offset values after the pointer in operand {1}.
func at(offset int) string {
	return fmt.Sprintf("%d({1})", 4*offset)
}

// pairAt is at for NEON's paired loads and stores, whose offsets are few. setup must come first.
func pairAt(offset int) (setup, operand string) {
	if offset%4 == 0 && -256 <= offset && offset < 256 {
		return "", at(offset)
	}
	return fmt.Sprintf("ADD $%d, {1}, R16; ", 4*offset), "(R16)"
}

// Load returns the values from p[offset] on.
func (k *Kernel) Load(p Ptr, offset int) Vec {
	if k.masked {
		return k.vec("VMOVUPS.Z "+at(offset)+", K1, {0}", "", p.value)
	}
	setup, pair := pairAt(offset)
	return k.vec("VMOVUPS "+at(offset)+", {0}", setup+"FLDPQ "+pair+", (F{0}, F{0h})", p.value)
}

// Store writes v to the values from p[offset] on.
func (k *Kernel) Store(p Ptr, offset int, v Vec) {
	if k.masked {
		k.emit("VMOVUPS {0}, K1, "+at(offset), "", v.value, p.value)
		return
	}
	setup, pair := pairAt(offset)
	k.emit("VMOVUPS {0}, "+at(offset), setup+"FSTPQ (F{0}, F{0h}), "+pair, v.value, p.value)
}

// Broadcast returns p[offset] in every lane.
func (k *Kernel) Broadcast(p Ptr, offset int) Vec {
	load := "VLD1R ({1}), [V{0}.S4]"
	if offset != 0 {
		load = fmt.Sprintf("ADD $%d, {1}, R16; VLD1R (R16), [V{0}.S4]", 4*offset)
	}
	return k.vec("VBROADCASTSS "+at(offset)+", {0}", load+"; VMOV V{0}.B16, V{0h}.B16", p.value)
}

// StoreFirst writes lane 0 of v to p[offset]. With Broadcast, it lets a kernel finish one value at a time.
func (k *Kernel) StoreFirst(p Ptr, offset int, v Vec) {
	k.emit("VMOVSS {0x}, "+at(offset), "FMOVS F{0}, "+at(offset), v.value, p.value)
}

// StoreLow writes lanes 0 to 3 of v from p[offset] on.
func (k *Kernel) StoreLow(p Ptr, offset int, v Vec) {
	k.emit("VMOVUPS {0x}, "+at(offset), "FMOVQ F{0}, "+at(offset), v.value, p.value)
}

// LoadReversed is like Load, but puts the last value first.
func (k *Kernel) LoadReversed(p Ptr, offset int) Vec {
	if k.Lanes == Lanes {
		return k.Flip(k.LoadHalves(p, offset+4, offset))
	}
	return k.Reverse(k.Load(p, offset))
}

// StoreQuads takes a vector for each four lanes of one. It writes the first four lanes of each, one after
// another, from p[offset] on, the next four of each from p[offset+step] on, and so on.
func (k *Kernel) StoreQuads(p Ptr, offset, step int, rows ...Vec) {
	if k.Lanes == Lanes {
		for i, row := range rows {
			k.StoreHalves(p, offset+4*i, offset+4*i+step, row)
		}
		return
	}
	unzip := func(a, b Vec) (even, odd Vec) {
		return k.binary("VSHUFF32X4 $0x88,", "", a, b), k.binary("VSHUFF32X4 $0xdd,", "", a, b)
	}
	var halves [2][2]Vec
	halves[0][0], halves[1][0] = unzip(rows[0], rows[1])
	halves[0][1], halves[1][1] = unzip(rows[2], rows[3])
	for i, pair := range halves {
		early, late := unzip(pair[0], pair[1])
		k.Store(p, offset+i*step, early)
		k.Store(p, offset+(i+2)*step, late)
	}
}

// StoreInterleaved writes a0 b0 a1 b1 and so on, from p[offset] on.
func (k *Kernel) StoreInterleaved(p Ptr, offset int, a, b Vec) {
	if k.Lanes == Lanes {
		low, high := k.Zip(a, b)
		k.StoreQuads(p, offset, Lanes, low, high)
		return
	}
	for half := range 2 {
		v := k.indices(func(lane int) int { return half*Lanes + lane/2 + lane%2*WideLanes })
		k.emit("VPERMI2PS {2}, {1}, {0}", "", v.value, a.value, b.value)
		k.Store(p, offset+half*WideLanes, v)
	}
}

// indices returns a wide vector of integers.
func (k *Kernel) indices(of func(lane int) int) Vec {
	words := make([]uint32, WideLanes)
	for lane := range words {
		words[lane] = uint32(of(lane))
	}
	return k.vec("VMOVUPS "+k.file.constant(words...)+", {0}", "")
}

// LoadHalves returns 4 values from p[low] on, then 4 from p[high] on. Wide kernels have no halves.
func (k *Kernel) LoadHalves(p Ptr, low, high int) Vec {
	return k.vec("VMOVUPS "+at(low)+", {0x}; VINSERTF128 $1, "+at(high)+", {0}, {0}",
		"FMOVQ "+at(low)+", F{0}; FMOVQ "+at(high)+", F{0h}", p.value)
}

// LoadPair is like LoadHalves, for the starts of two pointers.
func (k *Kernel) LoadPair(low, high Ptr) Vec {
	return k.vec("VMOVUPS ({1}), {0x}; VINSERTF128 $1, ({2}), {0}, {0}", "FMOVQ ({1}), F{0}; FMOVQ ({2}), F{0h}", low.value, high.value)
}

// StoreHalves is the reverse of LoadHalves.
func (k *Kernel) StoreHalves(p Ptr, low, high int, v Vec) {
	k.emit("VMOVUPS {0x}, "+at(low)+"; VEXTRACTF128 $1, {0}, "+at(high),
		"FMOVQ F{0}, "+at(low)+"; FMOVQ F{0h}, "+at(high), v.value, p.value)
}
