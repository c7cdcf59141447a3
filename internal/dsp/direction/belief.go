package direction

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// How a talker moves from one reading to the next.
const (
	stepOdds   = 0.3 // Of each further cell to either side, up to mostSteps. That is a brisk walk at 1 m.
	mostSteps  = 8
	nodOdds    = 0.02  // Of any other ring.
	silentOdds = 1e-3  // Of any other place, if they were silent.
	jumpOdds   = 1e-12 // The same while they speak.
)

// mostBits bounds what one reading can say against a cell, since it may be of another's sound that has leaked.
const mostBits = 10

// An azimuth is sure once the cells up to nearCells from it have sureOdds.
const nearCells, sureOdds = 5, 0.8

// A belief is the probability that a talker is in each cell of the grid: a hidden Markov model's forward pass.
type belief struct {
	odds, moved []float32 // [cell]
	byAzimuth   []float32
	gone        float32 // The odds that they have moved in silence.
}

func newBelief(g *grid) belief {
	b := belief{odds: plane.New(g.cells()), moved: plane.New(g.cells()), byAzimuth: plane.New(azimuths)}
	b.forget()
	return b
}

func (b *belief) forget() {
	plane.Fill(b.odds, 1/float32(len(b.odds)))
	plane.Fill(b.byAzimuth, 1.0/azimuths)
}

// wait takes the place of update while the talker is silent.
func (b *belief) wait() { b.gone += silentOdds * (1 - b.gone) }

// move sets b.moved, but for its scale.
func (b *belief) move() {
	rings := float32(len(b.odds) / azimuths)
	for at := 0; at < len(b.odds); at += azimuths {
		ring, moved := b.odds[at:at+azimuths], b.moved[at:at+azimuths]
		plane.Mix(ring, ring, b.byAzimuth, 1-nodOdds, nodOdds/rings)
		copy(moved, ring)
		odds := float32(stepOdds)
		for cells := 1; cells <= mostSteps; cells++ {
			for _, turn := range [...]int{cells, azimuths - cells} {
				vec.MulAdd(moved[turn:], ring, odds)
				vec.MulAdd(moved[:turn], ring[azimuths-turn:], odds)
			}
			odds *= stepOdds
		}
	}
	plane.Affine(b.moved, b.moved, 1, (jumpOdds+b.gone)/float32(len(b.odds)))
	b.gone = 0
}

// update takes the binary log-likelihood of each cell, which it uses up.
func (b *belief) update(evidence, allowed []float32) {
	b.move()
	plane.Affine(evidence, evidence, 1, -slices.Max(evidence))
	plane.AtLeast(evidence, evidence, -mostBits)
	plane.Exp2(evidence, evidence)
	vec.Mul(b.odds, b.moved, evidence)
	vec.Mul(b.odds, b.odds, allowed)
	vec.Scale(b.odds, b.odds, 1/plane.Sum(b.odds))
	clear(b.byAzimuth)
	for at := 0; at < len(b.odds); at += azimuths {
		vec.MulAdd(b.byAzimuth, b.odds[at:], 1)
	}
}

// azimuth returns the mean about the likeliest one, and whether the talker is likely enough to be there.
func (b *belief) azimuth() (degrees float64, sure bool) {
	peak := slices.Index(b.byAzimuth, slices.Max(b.byAzimuth))
	var mass, moment float64
	for i := -nearCells; i <= nearCells; i++ {
		odds := float64(b.byAzimuth[(peak+i+azimuths)%azimuths])
		mass, moment = mass+odds, moment+odds*float64(i)
	}
	return wrap(spacing * (float64(peak) + moment/mass)), mass > sureOdds
}

// wrap rounds an angle to a tenth of a degree, from 0 up to 360.
func wrap(degrees float64) float64 { return math.Mod(math.Round(10*degrees)+3600, 3600) / 10 }
