package asmgen

import "testing"

func TestRunningOutOfRegistersIsAnError(t *testing.T) {
	const vectorRegisters = 16
	for _, count := range []int{vectorRegisters, vectorRegisters + 1} {
		var f File
		k := f.Kernel("crowded")
		p := k.Slice("p")
		var live []Vec
		for i := range count {
			live = append(live, k.Load(p, i))
		}
		for _, v := range live {
			k.Store(p, 0, v)
		}
		if _, err := f.render("p"); (err != nil) != (count > vectorRegisters) {
			t.Errorf("%d live vectors: error is %v", count, err)
		}
	}
}
