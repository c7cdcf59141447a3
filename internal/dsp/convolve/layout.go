package convolve

// MinPeriod divides every Config.Period.
const MinPeriod = 64

// Block sizes, in frames.
const (
	// headTaps balances the cost of the direct taps against that of the first stage's partitions.
	headTaps = MinPeriod
	// tailBlock bounds the work that falls on one call. Half of it is quicker up to shortTaps.
	tailBlock, shortTaps = 1024, 6144
	// A filter of several longer blocks gets a third stage of those, which halves what is read from memory.
	longBlock, longPartitions = 4096, 4
	// bufferedBlock is the largest block worth waiting for: transforms outgrow the cache past it.
	bufferedBlock = 4096
)

// A layout says how responses are cut up.
type layout struct {
	inputs, outputs int
	head            int   // Taps applied directly.
	cuts            []cut // One per stage, largest block first.
	block, span     int   // The smallest block and the largest.
	latency         int
}

// A cut is a run of equal partitions of a response.
type cut struct {
	first      int // The first tap.
	block      int
	partitions int
}

func plan(c Config) layout {
	grid := c.Period & -c.Period
	l := layout{inputs: c.Inputs, outputs: c.Outputs}
	partition := func(from, to, block int) cut { return cut{from, block, (to - from + block - 1) / block} }
	large, buffered := min(grid, tailBlock), min(grid, bufferedBlock)
	if c.Taps <= shortTaps {
		large = min(grid, tailBlock/2)
	}
	long := min(grid, longBlock)
	if c.Taps < longPartitions*long {
		long /= 2
	}
	switch {
	case c.Taps <= headTaps:
		l.head, l.block, l.span = c.Taps, large, large
	case c.MaxLatency >= buffered && c.Taps >= buffered:
		l.latency, l.block, l.span = buffered, buffered, buffered
		l.cuts = []cut{partition(0, c.Taps, buffered)}
	case long > tailBlock && c.Taps >= longPartitions*long:
		const middle = tailBlock / 2
		l.head, l.block, l.span = headTaps, headTaps, long
		l.cuts = []cut{partition(long, c.Taps, long), partition(middle, long, middle), partition(headTaps, middle, headTaps)}
	case c.Taps <= 2*large || large == headTaps:
		l.head, l.block, l.span = headTaps, headTaps, headTaps
		l.cuts = []cut{partition(headTaps, c.Taps, headTaps)}
	default:
		l.head, l.block, l.span = headTaps, headTaps, large
		l.cuts = []cut{partition(large, c.Taps, large), partition(headTaps, large, headTaps)}
	}
	return l
}
