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

// Load returns the 8 values from p[offset] on.
func (k *Kernel) Load(p Ptr, offset int) Vec {
	setup, pair := pairAt(offset)
	return k.vec("VMOVUPS "+at(offset)+", {0}", setup+"FLDPQ "+pair+", (F{0}, F{0h})", p.value)
}

// Store writes v to the 8 values from p[offset] on.
func (k *Kernel) Store(p Ptr, offset int, v Vec) {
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

// LoadHalves returns 4 values from p[low] on, then 4 from p[high] on.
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
