package convolve

// MinPeriod divides every Config.Period.
const MinPeriod = 64

// Block sizes, in frames.
const (
	// headTaps balances the cost of the direct taps against that of the first stage's partitions.
	headTaps = 128
	// tailBlock bounds the work that falls on one call.
	tailBlock = 1024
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
	small, large, buffered := min(grid, headTaps), min(grid, tailBlock), min(grid, bufferedBlock)
	switch {
	case c.Taps <= small:
		l.head, l.block, l.span = c.Taps, large, large
	case c.MaxLatency >= buffered && c.Taps >= buffered:
		l.latency, l.block, l.span = buffered, buffered, buffered
		l.cuts = []cut{partition(0, c.Taps, buffered)}
	case worthSecondStage(c, small, large):
		l.head, l.block, l.span = small, small, large
		l.cuts = []cut{partition(large, c.Taps, large), partition(small, large, small)}
	default:
		l.head, l.block, l.span = small, small, small
		l.cuts = []cut{partition(small, c.Taps, small)}
	}
	return l
}

// worthSecondStage weighs the products that larger partitions save against their transforms.
func worthSecondStage(c Config, small, large int) bool {
	const productsPerTransform = 20
	saved := (c.Taps - large) / small * (large - small) / large
	return saved*c.Inputs*c.Outputs > productsPerTransform*(c.Inputs+c.Outputs)
}
