package heart

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/series"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/training"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/ica"
)

const (
	// A beat lasts from its P wave to the end of its T wave: these many seconds before and after its
	// spike, or these shares of the gap if the heart is quick.
	secondsBefore, secondsAfter = 0.25, 0.55
	shareBefore, shareAfter     = 0.35, 0.65

	slopeSeconds = 0.01

	// mostBeats leave 2% of the EEG's amplitude in their mean.
	mostBeats = 2500

	// The beats are dealt into groups. Giving those random signs cancels the pulse, and shows what chance leaves.
	groups, chances = 16, 24

	// A wave of the pulse is leastExcess times as large as chance makes one. The first has to show that
	// there is a pulse at all, so it is leastDeviations above even that.
	leastExcess, leastDeviations = 1.3, 5

	// mostWaves: seen from the head, the heart is a dipole that turns, so it has three. One is for the pulse of an artery.
	mostWaves = 4
)

// A meanBeat is the components around a beat.
type meanBeat struct {
	rate   float64
	before float64      // Seconds from the first row to the spike.
	all    *mat.Dense   // Rows × components. Nil if too few beats lie in the fitted copy.
	chance []*mat.Dense // Like all, but with no pulse.
	width  int          // How many components there are.
}

func average(set *training.Set, model *ica.Model, times []float64, gap float64) meanBeat {
	m := meanBeat{rate: set.Rate, before: min(secondsBefore, shareBefore*gap), width: len(model.Share)}
	length := int((m.before + min(secondsAfter, shareAfter*gap)) * set.Rate)

	type epoch struct {
		x     *mat.Dense
		start float64 // In rows of x.
	}
	var epochs []epoch
	for i, part := range set.Parts() {
		rows, _ := part.Dims()
		first, _ := slices.BinarySearch(times, set.Start(i)+m.before+lobes/set.Rate)
		for _, at := range times[first:] {
			start := (at - m.before - set.Start(i)) * set.Rate
			if int(start)+length+lobes >= rows {
				break
			}
			epochs = append(epochs, epoch{part.(table.InMemory).Dense, start})
		}
	}
	used := min(len(epochs), mostBeats)
	if used < leastBeats {
		return m
	}
	channels := len(model.Mean)
	means := make([]*mat.Dense, min(groups, used))
	for g := range means {
		sum, members := mat.NewDense(length, channels, nil), (used-g+len(means)-1)/len(means)
		for i := g; i < used; i += len(means) {
			e := epochs[i*len(epochs)/used]
			for row := int(e.start) - lobes + 1; row <= int(e.start)+lobes; row++ {
				floats.AddScaled(sum.RawMatrix().Data, lanczos(e.start-float64(row))/float64(members), e.x.RawMatrix().Data[row*channels:][:length*channels])
			}
		}
		means[g] = mat.NewDense(length, m.width, nil)
		model.TransformTo(means[g], sum)
	}
	m.all = mat.NewDense(length, m.width, nil)
	for _, mean := range means {
		floats.AddScaled(m.all.RawMatrix().Data, 1/float64(len(means)), mean.RawMatrix().Data)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range chances {
		chance, pairs := mat.NewDense(length, m.width, nil), len(means)/2
		for i, g := range random.Perm(len(means))[:2*pairs] {
			floats.AddScaled(chance.RawMatrix().Data, float64(i%2*2-1)/float64(2*pairs), means[g].RawMatrix().Data)
		}
		m.chance = append(m.chance, chance)
	}
	return m
}

// shares counts only what is well beyond chance. Components have unit variance.
func (m meanBeat) shares(gap float64) []float64 {
	const margin = 3
	shares := make([]float64, m.width)
	for k := 0; k < m.width && m.all != nil; k++ {
		energy := func(x *mat.Dense) float64 { return mat.Dot(x.ColView(k), x.ColView(k)) }
		beyond := energy(m.all)
		for _, chance := range m.chance {
			beyond -= margin * energy(chance) / chances
		}
		shares[k] = min(max(beyond/(gap*m.rate), 0), 1)
	}
	return shares
}

// distinct takes the mean beat apart into waves × rows and waves × components, as far as those stand out
// from chance. The rest is EEG, which subtracting would only add. The spike goes first, as it shows best.
func (m meanBeat) distinct() (waves [][]float64, directions *mat.Dense) {
	if m.all == nil {
		return nil, nil
	}
	var beats []*mat.Dense // The real one, and then those of chance.
	for _, x := range slices.Concat([]*mat.Dense{m.all}, m.chance) {
		beats = append(beats, mat.DenseCopyOf(x))
	}
	var found []float64
	for _, emphasis := range []func(*mat.Dense) *mat.Dense{m.spike, m.whole} {
		for len(waves) < mostWaves {
			direction, size := principal(emphasis(beats[0]))
			sizes := make([]float64, chances)
			for i, chance := range beats[1:] {
				_, sizes[i] = principal(emphasis(chance))
			}
			if mean, deviation := stat.MeanStdDev(sizes, nil); size <= leastExcess*mean || waves == nil && size <= leastExcess*mean+leastDeviations*deviation {
				break
			}
			along := make([][]float64, len(beats))
			for i, x := range beats {
				var wave mat.VecDense
				wave.MulVec(x, direction)
				x.RankOne(x, -1, &wave, direction)
				along[i] = wave.RawVector().Data
			}
			waves, found = append(waves, m.hushed(along[0], along[1:])), append(found, direction.RawVector().Data...)
		}
	}
	if waves == nil {
		return nil, nil
	}
	return waves, mat.NewDense(len(waves), m.width, found)
}

// hushed applies a Wiener gain over time, so that a wave is silent where chance would make as much of it.
func (m meanBeat) hushed(wave []float64, chance [][]float64) []float64 {
	const seconds = 0.1
	var noise float64
	for _, y := range chance {
		noise += floats.Dot(y, y) / float64(len(chance)*len(y))
	}
	power := series.Smoothed(make([]float64, len(wave)), floats.MulTo(make([]float64, len(wave)), wave, wave), seconds*m.rate)
	for t := range wave {
		wave[t] *= 1 - noise/max(power[t], noise, math.SmallestNonzeroFloat64)
	}
	return wave
}

// spike returns the slopes around the spike, which are steeper than those of the brain's large waves.
func (m meanBeat) spike(x *mat.Dense) *mat.Dense {
	rows, _ := x.Dims()
	lag := max(1, int(slopeSeconds*m.rate))
	from, to := max(lag, int((m.before-halfSpike)*m.rate)), min(rows, int((m.before+halfSpike)*m.rate)+1)
	var slopes mat.Dense
	slopes.Sub(table.Rows(x, from, to), table.Rows(x, from-lag, to-lag))
	return &slopes
}

func (meanBeat) whole(x *mat.Dense) *mat.Dense { return x }

// principal returns the first right singular vector of x and its value, by power iteration from the largest row.
func principal(x *mat.Dense) (direction *mat.VecDense, size float64) {
	const iterations = 12
	rows, _ := x.Dims()
	norms := make([]float64, rows)
	for r := range norms {
		norms[r] = floats.Norm(x.RawRowView(r), 2)
	}
	direction, wave := mat.VecDenseCopyOf(x.RowView(floats.MaxIdx(norms))), mat.NewVecDense(rows, norms)
	for range iterations {
		wave.MulVec(x, direction)
		direction.MulVec(x.T(), wave)
		size = math.Sqrt(direction.Norm(2))
		if size == 0 {
			break
		}
		direction.ScaleVec(1/(size*size), direction)
	}
	return direction, size
}
