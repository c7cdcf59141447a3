package ica

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// minPartWork, in multiplications, makes a part worth a goroutine.
	minPartWork = 4 << 20

	maxParts = 16
)

// A span is the samples from one index up to another.
type span struct{ from, to int }

// spans cuts the samples, each of which takes the given number of multiplications, into parts of
// whole chunks. The cuts do not depend on the number of CPUs, so neither does any result.
func spans(samples, work int) []span {
	parts := 1
	for parts < maxParts && int64(samples)*int64(work) >= 2*int64(parts)*minPartWork && samples >= 16*parts*chunkLength {
		parts *= 2
	}
	length := (samples + parts*chunkLength - 1) / (parts * chunkLength) * chunkLength
	var out []span
	for from := 0; from < samples; from += length {
		out = append(out, span{from, min(from+length, samples)})
	}
	return out
}

// split cuts t for work that makes the given number of signals from its rows.
func (t tiles) split(signals int) (parts []tiles) {
	for _, s := range spans(t.samples, signals*t.rows) {
		parts = append(parts, tiles{t.data[s.from*t.rows:], t.rows, s.to - s.from})
	}
	return parts
}

// inParallel calls do with each index below n, and waits for all.
func inParallel(n int, do func(i int)) {
	var next atomic.Int32
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
