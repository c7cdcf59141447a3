package asmgen

import (
	"fmt"
	"slices"
)

// A bank is a kind of register.
type bank int

const (
	vector bank = iota
	integer
)

// R15 is left out because dynamic linking overwrites it. arm64 uses R0 and up, with R16 as scratch.
var amd64Integers = [...]string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14"}

// A value holds one register from instruction first to instruction last.
type value struct {
	bank        bank
	wide        bool
	first, last int
	register    int
	assignedTo  *value // Where Set copies it, if anywhere.
}

func (k *Kernel) emit(amd64, arm64 string, operands ...*value) {
	for _, v := range operands {
		v.last = len(k.code)
	}
	k.code = append(k.code, instruction{amd64, arm64, operands})
}

// define emits an instruction whose operand {0} is a new value. It may share a source's register.
func (k *Kernel) define(b bank, amd64, arm64 string, sources ...*value) *value {
	v := &value{bank: b, wide: k.Lanes == WideLanes, first: len(k.code)}
	k.values = append(k.values, v)
	k.emit(amd64, arm64, append([]*value{v}, sources...)...)
	return v
}

// allocate gives each value a register, in one pass over the code.
func (k *Kernel) allocate() error {
	// The last instruction that needs each register.
	busy := [...][]int{vector: make([]int, 2*k.Lanes), integer: make([]int, len(amd64Integers))}
	for _, v := range k.values {
		if v.assignedTo != nil && v.last == v.first+1 {
			v.register = v.assignedTo.register // Computing it in place spares the copy.
			continue
		}
		until := busy[v.bank]
		v.register = slices.IndexFunc(until, func(last int) bool { return last <= v.first })
		if v.register < 0 {
			return fmt.Errorf("asmgen: %s needs more than %d registers at %q", k.name, len(until), k.code[v.first].amd64)
		}
		for _, source := range k.code[v.first].operands[1:] {
			if source.bank == v.bank && until[source.register] == v.first {
				v.register = source.register // A copy of a value that ends here then costs nothing.
			}
		}
		until[v.register] = v.last
	}
	if k.wide != nil {
		return k.wide.allocate()
	}
	return nil
}
