package echo

import (
	"math"

	"gonum.org/v1/gonum/dsp/window"

	"github.com/demix-audio/demix/internal/dsp/convolve"
	"github.com/demix-audio/demix/internal/dsp/xcorr"
)

// MaxReferences bounds Config.References.
const MaxReferences = 8

const (
	minRate, maxRate = 8000, 192000

	// tick is the grid, in frames, on which every decision is made.
	tick = convolve.MinPeriod

	// silence is the greatest sample of a silent reference: dither at 16 bits.
	silence = 1.5 / (1 << 15)

	// garbage is the least sample that is not sound, and is taken as zero: 18 dB over full scale.
	garbage = 8

	// tiny keeps a ratio of powers finite. It is far below the quantisation of 24 bits.
	tiny = 1e-14
)

// Times in seconds.
const (
	hopTime      = 0.064 // To the nearest power of two frames.
	filterTime   = 0.5   // By then a lively room has faded by 50 dB.
	longestDelay = 0.56  // 500 ms of playback, and the way through the room.

	// The filters start leadTime before the strongest arrival, for a loudspeaker's ringing and for
	// nearer microphones. They are moved when it is later than latestStartTime.
	leadTime, latestStartTime = 0.012, 0.04

	lowestBandHz = 125 // Bands are octaves above this.
)

// A grid holds the sizes, in frames, that follow from a Config.
//
// A filter is cut into partitions of two hops. Each is learned by overlap-save on a transform of four
// hops, whose last two give the error.
type grid struct {
	Config
	hop, partition, size, bins  int
	partitions                  int
	maxDelay, lead, latestStart int
	memory                      int   // How long the reference matters.
	bands                       []int // The first bin of each, and the end of the last.

	// A rectangular window would leak a loud note into every bin, and the filter would take that for
	// knowledge of them all.
	errorWindow, referenceWindow []float32
}

func newGrid(c Config) *grid {
	frames := func(seconds float64) int { return int(seconds * float64(c.Rate)) }
	hop := 1 << int(math.Round(math.Log2(hopTime*float64(c.Rate))))
	g := &grid{
		Config: c, hop: hop, partition: 2 * hop, size: 4 * hop, bins: 2 * hop,
		partitions: (frames(filterTime) + 2*hop - 1) / (2 * hop),
		maxDelay:   frames(longestDelay), lead: frames(leadTime), latestStart: frames(latestStartTime),
		errorWindow: xcorr.NewTaper(2*hop, window.Sine), referenceWindow: xcorr.NewTaper(4*hop, window.Sine),
		bands: []int{0},
	}
	g.memory = (g.maxDelay + g.taps() + g.size) / tick * tick
	for hz := float64(lowestBandHz); math.Sqrt2*hz < float64(c.Rate)/2; hz *= 2 {
		g.bands = append(g.bands, g.binAt(hz))
	}
	g.bands = append(g.bands, g.bins)
	return g
}

func (g *grid) taps() int { return g.partitions * g.partition }

// binAt returns the nearest bin that starts a vector.
func (g *grid) binAt(hz float64) int {
	return min(g.bins, lanes*int(math.Round(hz*float64(g.size)/float64(g.Rate)/lanes)))
}

// hopSeconds lets rates of change be given for a second, whatever the hop.
func (g *grid) hopSeconds() float64 { return float64(g.hop) / float64(g.Rate) }
