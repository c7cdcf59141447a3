package ica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// A Method is a way to choose the components.
type Method int

const (
	// Symmetric is FastICA on all components at once. At most one source may be Gaussian.
	Symmetric Method = iota
	// Deflation is FastICA on one component after another. Errors in early ones pass to later ones.
	Deflation
	// SOBI tells sources apart by their autocorrelation, so they may be Gaussian, but their spectra
	// must differ and the rows must be in time order.
	SOBI
	// PCA only centres and whitens. Its components are uncorrelated, but seldom the sources.
	PCA
	// Infomax is extended Infomax, the model that EEGLAB fits, solved by Picard's method. Its components
	// need not be uncorrelated. At most one source may be Gaussian.
	Infomax
)

// The values that a zero in a [Config] stands for.
const (
	DefaultTolerance     = 1e-6
	DefaultMaxIterations = 500
)

// MaxChannels bounds the covariance matrix, whose decomposition cannot be cancelled.
const MaxChannels = 2048

// rankFloor is the least eigenvalue of the channels' correlation matrix that is taken for signal.
// Rounding to six digits, as text files often do, stays below it.
const rankFloor = 3e-11

// Config says how to fit. The zero value asks for symmetric FastICA with the log-cosh contrast.
type Config struct {
	Method Method

	// Components is how many principal components to keep and separate. Zero keeps them all.
	// The model has fewer if the data's rank is lower.
	Components int

	// Contrast is for Symmetric and Deflation.
	Contrast Contrast

	// Tolerance ends the search once 1 - |cos θ| is below it for each angle θ that an iteration
	// turns through. Under Infomax it bounds the square of each entry of the relative gradient.
	Tolerance float64

	// MaxIterations ends the search anyway. Under Deflation it applies to each component.
	MaxIterations int

	// Start is the first guess of all methods but SOBI and PCA. It is components × components, with a row
	// for each component in the coordinates of [Model.Whitening], like scikit-learn's w_init.
	// If it is nil, the guess is drawn at random from Seed.
	Start mat.Matrix
	Seed  uint64

	// Lags are the delays, in samples, at which SOBI compares autocorrelations.
	// The default is 18 lags from 1 to 100, leaving out any beyond a third of the data.
	Lags []int

	// Resolution is the step to which each channel was rounded. A direction in which the channels vary by
	// no more than that does not count towards the rank. If it is nil, Fit calls [Resolution].
	// Set it if the data was filtered after it was rounded.
	Resolution []float64

	// Progress, unless it is nil, is called after each iteration with an estimate of the share that is done.
	Progress func(done float64)
}

// Fit finds the components of x, which has a row per sample and a column per channel.
// It leaves x alone, and gives the same model for the same arguments.
// If ctx ends first, Fit returns its error.
//
// A fit that did not converge is not an error: see [Model.Warnings].
func Fit(ctx context.Context, x mat.Matrix, config Config) (*Model, error) {
	samples, channels := x.Dims()
	if err := config.check(samples, channels); err != nil {
		return nil, err
	}
	data, err := survey(x)
	if err != nil {
		return nil, err
	}
	cov := data.covariance(ctx)
	if config.Resolution == nil {
		config.Resolution = Resolution(data.x)
	}
	white, ok := whitenRounded(cov, data.units, config.Resolution, cmp.Or(config.Components, channels), rankFloor)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !ok {
		return nil, errors.New("ica: every channel is constant, so there is nothing to separate")
	}
	z := data.project(ctx, white.forward)
	found, ambiguous, err := config.rotate(ctx, z)
	if err != nil {
		return nil, err
	}
	shapes := measureShapes(z, found.rotation)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if ambiguous == nil {
		ambiguous = lookGaussian(shapes, samples)
	}
	model := newModel(data, cov, white, found, shapes, ambiguous)
	model.config = config
	return model, nil
}

func (c Config) check(samples, channels int) error {
	switch {
	case c.Method < Symmetric || c.Method > Infomax:
		return fmt.Errorf("ica: unknown method %d", c.Method)
	case c.Contrast < LogCosh || c.Contrast > Cube:
		return fmt.Errorf("ica: unknown contrast %d", c.Contrast)
	case c.Components < 0 || c.MaxIterations < 0 || c.Tolerance < 0 || math.IsNaN(c.Tolerance):
		return errors.New("ica: the components, tolerance and iteration limit must be positive, or zero for the default")
	case channels == 0:
		return errors.New("ica: the data has no channels")
	case channels > MaxChannels:
		return fmt.Errorf("ica: %d channels are more than the limit of %d; each row is a sample and each column a channel",
			channels, MaxChannels)
	case c.Components > channels:
		return fmt.Errorf("ica: more components (%d) than channels (%d): ask for at most %[2]d", c.Components, channels)
	case c.Resolution != nil && len(c.Resolution) != channels:
		return fmt.Errorf("ica: there are %d resolutions for %d channels", len(c.Resolution), channels)
	case samples <= cmp.Or(c.Components, channels):
		return fmt.Errorf("ica: too few samples: %d for %d components; each row is a sample and each column a channel",
			samples, cmp.Or(c.Components, channels))
	}
	for _, lag := range c.Lags {
		if lag < 1 || lag >= samples {
			return fmt.Errorf("ica: a lag of %d samples is not between 1 and %d", lag, samples-1)
		}
	}
	return nil
}

// rotate runs the method on the whitened data. SOBI and PCA also mark the components that they cannot tell apart.
func (c Config) rotate(ctx context.Context, z tiles) (outcome, []bool, error) {
	s := search{
		data:       z,
		contrast:   c.Contrast,
		tolerance:  cmp.Or(c.Tolerance, DefaultTolerance),
		iterations: cmp.Or(c.MaxIterations, DefaultMaxIterations),
		batch:      true,
		progress:   c.Progress,
	}
	switch c.Method {
	case PCA:
		return outcome{rotation: identity(z.rows, z.rows), converged: true}, make([]bool, z.rows), nil
	case SOBI:
		found, alike := s.sobi(ctx, c.Lags)
		return found, alike, nil
	}
	start, err := c.start(z.rows)
	switch {
	case err != nil:
		return outcome{}, nil, err
	case c.Method == Symmetric:
		found := s.symmetric(ctx, start)
		if z.rows >= quickPolarSize && ctx.Err() == nil {
			found.rotation = nearestOrthogonal(found.rotation)
		}
		return found, nil, nil
	case c.Method == Deflation:
		return s.deflation(ctx, start), nil, nil
	}
	return s.infomax(ctx, start), nil, nil
}

func (c Config) start(n int) (*mat.Dense, error) {
	if c.Start == nil {
		random := rand.New(rand.NewPCG(c.Seed, 0))
		start := mat.NewDense(n, n, nil)
		start.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, start)
		return start, nil
	}
	if rows, cols := c.Start.Dims(); rows != n || cols != n {
		return nil, fmt.Errorf("ica: the starting matrix is %d×%d, but there are %d components", rows, cols, n)
	}
	if _, err := finite(c.Start); err != nil || mat.Cond(c.Start, 1) > mat.ConditionTolerance {
		return nil, errors.New("ica: the starting matrix must be finite, with independent rows")
	}
	return mat.DenseCopyOf(c.Start), nil
}
