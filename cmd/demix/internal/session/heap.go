package session

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// Settings of the collector, as in GOGC. Go starts no collection under 4 MB for each hundred.
const usualPercent, tightPercent, lenientPercent = 100, 20, 1000

// heap holds the collector's settings, which belong to the process.
var heap = struct {
	sync.Mutex
	percent int
	lenient bool // For now, it is not in force.
}{percent: usualPercent}

func changeHeap(change func()) {
	heap.Lock()
	defer heap.Unlock()
	change()
	switch {
	case os.Getenv("GOGC") != "":
	case heap.lenient:
		debug.SetGCPercent(lenientPercent)
	default:
		debug.SetGCPercent(heap.percent)
	}
}

// KeepHeapTight keeps a long run's memory flat. By default, a trickle of garbage would double it in the end.
// Collecting is cheap, since the heap is nearly all samples.
func KeepHeapTight() { changeHeap(func() { heap.percent = tightPercent }) }

// putOffCollecting spares a small job the collector, whose first cycle costs as much as two seconds of audio do.
// That lasts for a second, or until the heap is large enough for a cycle all the same.
func putOffCollecting() {
	changeHeap(func() { heap.lenient = true })
	end := func() { changeHeap(func() { heap.lenient = false }) }
	time.AfterFunc(time.Second, end)
	runtime.AddCleanup(new(*int), func(struct{}) { end() }, struct{}{})
}
