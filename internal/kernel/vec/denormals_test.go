package vec

import (
	"math"
	"runtime"
	"sync"
	"testing"

	"github.com/demix-audio/demix/internal/fixture/alloctest"
)

// flushing reports whether denormal results and denormal inputs both count as zero.
func flushing() bool {
	results, inputs := []float32{1e-30}, []float32{1e-40}
	Scale(results, results, 1e-10)
	Scale(inputs, inputs, 1e10)
	return math.Float32bits(results[0]) == 0 && math.Float32bits(inputs[0]) == 0
}

func TestFlushDenormalsNestsAndRestores(t *testing.T) {
	outer := FlushDenormals()
	FlushDenormals().Restore()
	if flushing() != assembled {
		t.Errorf("flushing is %v before Restore", !assembled)
	}
	outer.Restore()
	if flushing() {
		t.Error("still flushing after Restore")
	}
}

func TestFlushDenormalsStaysWithItsGoroutine(t *testing.T) {
	var all, started sync.WaitGroup
	defer all.Wait()
	defer FlushDenormals().Restore()
	const goroutines = 16
	started.Add(goroutines)
	for i := range goroutines {
		all.Go(func() {
			flush := i%2 == 0
			if flush {
				defer FlushDenormals().Restore()
			}
			started.Done()
			started.Wait() // The locked goroutines now force new threads into being.
			for range 5 {
				runtime.GC() // Preempts the others by signal.
				if got := flushing(); got != (flush && assembled) {
					t.Errorf("goroutine %d: flushing is %v", i, got)
				}
			}
		})
	}
}

func TestFlushDenormalsDoesNotAllocate(t *testing.T) {
	if allocs := alloctest.Count(func() { defer FlushDenormals().Restore() }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
