package echo

const (
	// A curve's terms are x, x³/(x²+knee²) for each knee, and x²/(x²+highKnee²). Unlike a polynomial,
	// they stay tame at levels that have not been heard yet.
	curveTerms        = 4
	lowKnee, highKnee = 0.125, 0.75 // Of full scale.

	// curvePrior is the inverse variance of a weight before anything is heard: distortion is slight.
	curvePrior = 1000

	// curveMemory is how long evidence counts, in seconds of echo. The volume knob changes the curve.
	curveMemory = 10

	// The filters and the curve could trade gain without end, so this share of the curve's is handed
	// back at each step.
	gainReturn = 0.02
)

// A curve is a loudspeaker's distortion, as the weight of each term.
type curve [curveTerms]float32

// normalEquations hold a weighted least-squares problem: each row, and then its right-hand side.
type normalEquations [curveTerms][curveTerms + 1]float64

// A curveFit learns a curve by recursive least squares.
type curveFit struct {
	curve
	information [curveTerms][curveTerms]float64
	fade        float64 // For each step.
}

// step improves the curve, given one hop's equations for the change, and returns the gain that it
// leaves to the filters.
func (f *curveFit) step(a normalEquations) (gain float64) {
	for i := range curveTerms {
		for j := range curveTerms {
			f.information[i][j] = f.fade*f.information[i][j] + a[i][j]
			a[i][j] = f.information[i][j]
		}
		// The second part outweighs the rounding of the sums, so no pivot is zero.
		a[i][i] += curvePrior + 1e-5*a[i][i]
	}
	for i := range a {
		for j := range a {
			share := a[j][i] / a[i][i]
			for k := i; j != i && k <= curveTerms; k++ {
				a[j][k] -= share * a[i][k]
			}
		}
	}
	gain = 1 + gainReturn*float64(f.curve[0]-1)
	for i := range f.curve {
		f.curve[i] = float32(min(max((float64(f.curve[i])+a[i][curveTerms]/a[i][i])/gain, -2), 2))
	}
	f.curve[0] = max(f.curve[0], 0.25)
	return gain
}
