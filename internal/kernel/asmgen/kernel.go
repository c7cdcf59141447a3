package asmgen

import (
	"fmt"
	"strconv"
	"strings"
)

// A Kernel is one function under construction.
type Kernel struct {
	// Lanes is the number of float32 values in each of its vectors.
	Lanes int

	file   *File
	name   string
	params []string
	result string
	frame  int // Bytes of parameters and result.
	code   []instruction
	values []*value

	wide        *Kernel // The same for AVX-512, or nil.
	chosenLanes string  // The operand that chooses between the two, if there is one.
	masked      bool    // Loads and stores leave out the lanes past the end.
}

// A Vec is some float32 lanes: one Y or Z register, or a pair of NEON registers.
type Vec struct{ *value }

// An Int is a count, or a distance in float32 values.
type Int struct{ *value }

// A Ptr points into a slice of float32.
type Ptr struct {
	*value
	length string // The operand that holds the slice's length.
}

// param declares a parameter and returns its offset in the frame.
func (k *Kernel) param(name, kind string, size int) int {
	k.params = append(k.params, name+" "+kind)
	return k.reserve(size, min(size, 8))
}

func (k *Kernel) reserve(size, align int) int {
	offset := (k.frame + align - 1) / align * align
	k.frame = offset + size
	return offset
}

func (k *Kernel) word(operand string) *value {
	return k.define(integer, "MOVQ "+operand+", {0}", "MOVD "+operand+", {0}")
}

// Slice declares a []float32 parameter and points at its start.
func (k *Kernel) Slice(name string) Ptr { return k.slice(name, "[]float32") }

// Bytes declares a []byte parameter. Offsets and strides still count fours of bytes.
func (k *Kernel) Bytes(name string) Ptr { return k.slice(name, "[]byte") }

func (k *Kernel) slice(name, kind string) Ptr {
	offset := k.param(name, kind, 24)
	return Ptr{k.word(fmt.Sprintf("%s_base+%d(FP)", name, offset)), fmt.Sprintf("%s_len+%d(FP)", name, offset+8)}
}

// Ints declares a []int parameter, for NextInt.
func (k *Kernel) Ints(name string) Ptr { return k.slice(name, "[]int") }

// Slices declares a [][]float32 parameter, for NextSlice.
func (k *Kernel) Slices(name string) Ptr { return k.slice(name, "[][]float32") }

// NextInt returns the integer at p, and moves p past it.
func (k *Kernel) NextInt(p Ptr) Int { return Int{k.nextWord(p, 1)} }

// Indices declares a []uint32 parameter, for Index.
func (k *Kernel) Indices(name string) Ptr { return k.slice(name, "[]uint32") }

// Index returns the one at p.
func (k *Kernel) Index(p Ptr) Int {
	return Int{k.define(integer, "MOVL ({1}), {0}", "MOVWU ({1}), {0}", p.value)}
}

// NextSlice points at the start of the slice at p, and moves p past that.
func (k *Kernel) NextSlice(p Ptr) Ptr { return Ptr{value: k.nextWord(p, 3)} }

func (k *Kernel) nextWord(p Ptr, words int) *value {
	v := k.define(integer, "MOVQ ({1}), {0}", "MOVD ({1}), {0}", p.value)
	k.Advance(2*words, p)
	return v
}

// Len returns the length of the whole slice that p came from.
func (k *Kernel) Len(p Ptr) Int {
	return Int{k.word(p.length)}
}

// Int declares an int parameter.
func (k *Kernel) Int(name string) Int {
	return Int{k.word(fmt.Sprintf("%s+%d(FP)", name, k.param(name, "int", 8)))}
}

// ChosenLanes declares an int parameter by which the caller chooses the width, for data that is laid out for one.
func (k *Kernel) ChosenLanes() {
	k.chosenLanes = fmt.Sprintf("lanes+%d(FP)", k.param("lanes", "int", 8))
}

// Float declares a float32 parameter and returns it in every lane.
func (k *Kernel) Float(name string) Vec {
	operand := fmt.Sprintf("%s+%d(FP)", name, k.param(name, "float32", 4))
	return k.vec("VMOVSS "+operand+", {0x}; VBROADCASTSS {0x}, {0}", "MOVWU "+operand+", R16; "+both("VDUP R16, V{0}.S4"))
}

// Return makes lane 0 of each vector one of the kernel's float32 results. It must be the last call.
func (k *Kernel) Return(results ...Vec) {
	k.result = " float32"
	if len(results) > 1 {
		k.result = " (float32" + strings.Repeat(", float32", len(results)-1) + ")"
	}
	k.reserve(0, 8)
	for i, v := range results {
		operand := fmt.Sprintf("ret%s+%d(FP)", strings.TrimPrefix(strconv.Itoa(i), "0"), k.reserve(4, 4))
		k.emit("VMOVSS {0x}, "+operand, "FMOVS F{0}, "+operand, v.value)
	}
}

// Fork returns a pointer that starts at p and moves on its own.
func (k *Kernel) Fork(p Ptr) Ptr {
	return Ptr{k.define(integer, "MOVQ {1}, {0}", "MOVD {1}, {0}", p.value), p.length}
}

// Move points p at where another pointer is.
func (k *Kernel) Move(p, to Ptr) { k.emit("MOVQ {1}, {0}", "MOVD {1}, {0}", p.value, to.value) }

// Offset returns a new pointer, stride values after p.
func (k *Kernel) Offset(p Ptr, stride Int) Ptr {
	return Ptr{k.define(integer, "LEAQ ({1})({2}*4), {0}", "ADD {2}<<2, {1}, {0}", p.value, stride.value), p.length}
}

// Advance moves each pointer by n values. n may be negative.
func (k *Kernel) Advance(n int, pointers ...Ptr) {
	for _, p := range pointers {
		k.emit(fmt.Sprintf("ADDQ $%d, {0}", 4*n), fmt.Sprintf("ADD $%d, {0}", 4*n), p.value)
	}
}

// AdvanceBy moves each pointer by stride values. stride may be negative.
func (k *Kernel) AdvanceBy(stride Int, pointers ...Ptr) {
	for _, p := range pointers {
		k.emit("LEAQ ({0})({1}*4), {0}", "ADD {1}<<2, {0}, {0}", p.value, stride.value)
	}
}

// Counter returns a new Int that starts at zero.
func (k *Kernel) Counter() Int { return Int{k.word("$0")} }

// CounterFrom returns a new Int that starts at n.
func (k *Kernel) CounterFrom(n Int) Int {
	return Int{k.define(integer, "MOVQ {1}, {0}", "MOVD {1}, {0}", n.value)}
}

// Times returns a new Int that is a*b.
func (k *Kernel) Times(a, b Int) Int {
	product := k.CounterFrom(a)
	k.emit("IMULQ {1}, {0}", "MUL {1}, {0}, {0}", product.value, b.value)
	return product
}

// Count adds by to n, in place. by may be negative.
func (k *Kernel) Count(n Int, by int) {
	k.emit(fmt.Sprintf("ADDQ $%d, {0}", by), fmt.Sprintf("ADD $%d, {0}", by), n.value)
}

// Loop runs body n times, or not at all if n is less than 1. It leaves n alone.
func (k *Kernel) Loop(n Int, body func()) {
	k.Blocks(k.CounterFrom(n), 1, body)
}

// Blocks runs body and takes size from n, for as long as n is at least size. A later call with a
// smaller size can deal with what is left.
func (k *Kernel) Blocks(n Int, size int, body func()) {
	start := len(k.code)
	fill := k.filler(size)
	k.emit(fill("CMPQ {0}, $%d; JLT done%s; loop%[2]s:"), fill("CMP $%d, {0}; BLT done%s; loop%[2]s:"), n.value)
	body()
	k.emit(fill("SUBQ $%d, {0}; CMPQ {0}, $%[1]d; JGE loop%s; done%[2]s:"),
		fill("SUB $%d, {0}; CMP $%[1]d, {0}; BGE loop%s; done%[2]s:"), n.value)
	for _, v := range k.values {
		if v.first < start && v.last >= start {
			v.last = len(k.code) - 1 // The next turn needs it again.
		}
	}
}

// Case runs body and returns from the kernel, if n has some value.
func (k *Kernel) Case(n Int, is int, body func()) {
	fill := k.filler(is)
	k.emit(fill("CMPQ {0}, $%d; JNE other%s"), fill("CMP $%d, {0}; BNE other%s"), n.value)
	body()
	k.emit(fill("VZEROUPPER; RET; other%[2]s:"), fill("RET; other%[2]s:"))
}

// Partial runs body on the first n lanes, which are fewer than all, unless n is 0. Load gives zeros for the others,
// and Store leaves them alone. Only wide kernels have it.
func (k *Kernel) Partial(n Int, body func()) {
	fill := k.filler(0)
	k.emit(fill("CMPQ {0}, $%d; JEQ none%s"), "", n.value)
	all := k.word("$-1")
	k.emit("BZHIQ {1}, {0}, {0}; KMOVW {0}, K1", "", all, n.value)
	k.masked = true
	body()
	k.masked = false
	k.emit(fill("none%[2]s:"), "")
}

// filler returns a function that fills a template with a number, and with a new name for labels.
func (k *Kernel) filler(number int) func(string) string {
	label := fmt.Sprint(len(k.code))
	if k.Lanes == WideLanes {
		label += "w"
	}
	return func(template string) string { return fmt.Sprintf(template, number, label) }
}
