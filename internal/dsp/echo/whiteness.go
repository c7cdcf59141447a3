package echo

import "math"

const (
	// evidenceFade is the share of the evidence that is kept for the next hop.
	evidenceFade = 0.7

	// significance is how many standard deviations of evidence count.
	significance = 3

	// windowLoss undoes what the windows take from the measured power of a misalignment.
	windowLoss = 16

	// presentShare bounds the drive by that of the present hop. After a sudden change, the hops before
	// it would otherwise make the misalignment look as small as it was then.
	presentShare = 0.4 / (1 - evidenceFade)

	// What is found while the reference is under this share of its recent peak counts that much less. In a
	// pause, a faint cause and a loud talker would ask for a wild correction. The peak fades by
	// peakFadeDB a second.
	quietShare, peakFadeDB = 0.2, 2

	// maxVariance is an echo 20 dB over its reference. In a band that the reference leaves empty,
	// chance could ask for any amount.
	maxVariance = 100
)

// A whitenessTest finds echo that a filter leaves. If the filter is right, the error's products with
// the reference are unrelated from hop to hop, however loud a talker makes them. If it is wrong, they
// keep pointing the same way. Adjacent hops overlap, so they are not compared.
type whitenessTest struct {
	*grid
	memory   []float32  // As compare lays it out.
	evidence []evidence // For each band.
	levels   []float64
	loudness []struct{ recent, peak float64 } // Of the reference, in each band.
	alarmed  bool                             // The last hop showed an error over all bands together.
}

// An evidence holds fading sums over hops and bins.
type evidence struct {
	agreement float64 // Of the products with their past.
	spread    float64 // Half the variance of that, if the filter is right.
	drive     float64 // What it would be for a misalignment of power 1.
}

// margin returns the agreement that chance seldom reaches.
func (e evidence) margin() float64 { return significance * math.Sqrt(2*e.spread+tiny) }

func newWhitenessTest(g *grid) *whitenessTest {
	bands := len(g.bands) - 1
	return &whitenessTest{
		grid: g, memory: make([]float32, g.bins/lanes*memoryStride), evidence: make([]evidence, bands),
		levels: make([]float64, bands), loudness: make([]struct{ recent, peak float64 }, bands),
	}
}

func (t *whitenessTest) reset() {
	clear(t.memory)
	clear(t.evidence)
}

// measure returns the power of the filter's misalignment in each band, or 0 where it may have none.
func (t *whitenessTest) measure(x *analysis, err spectrum, noise []float32) []float64 {
	var all evidence
	for b := range t.evidence {
		e, now := &t.evidence[b], compare(t.memory, x, err, noise, t.bands[b], t.bands[b+1])
		e.agreement = evidenceFade*e.agreement + float64(now[0])
		e.spread = evidenceFade*evidenceFade*e.spread + float64(now[1])
		e.drive = min(evidenceFade*e.drive+float64(now[2]), presentShare*float64(now[3])) + tiny
		all = evidence{all.agreement + e.agreement, all.spread + e.spread, all.drive + e.drive}
	}
	fade := math.Pow(10, -peakFadeDB*t.hopSeconds()/10)
	t.alarmed = all.agreement > all.margin()
	for b, e := range t.evidence {
		level := 0.0
		if e.agreement > e.margin() {
			level = e.agreement / e.drive
		}
		if t.alarmed { // A narrow band has little evidence of its own. It is like the rest, as far as that allows.
			level = max(level, min(all.agreement/all.drive, (e.agreement+e.margin())/e.drive))
		}
		l := &t.loudness[b]
		l.recent = evidenceFade*l.recent + x.windowed.energy(t.bands[b], t.bands[b+1])
		l.peak = max(l.recent, fade*l.peak)
		t.levels[b] = min(windowLoss*level*l.recent/(l.recent+quietShare*l.peak+tiny), maxVariance)
	}
	return t.levels
}
