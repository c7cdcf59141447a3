package metrics

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/audio"
)

// noise returns channels of noise with most of their energy at low frequencies, as in speech.
func noise(seed uint64, channels, frames int) audio.Block {
	random := rand.New(rand.NewPCG(seed, 0))
	b := audio.NewBlock(channels, frames)
	for _, channel := range b {
		x := 0.0
		for i := range channel {
			x = 0.9*x + random.NormFloat64()
			channel[i] = float32(x)
		}
	}
	return b
}

// plus returns x plus y, scaled and delayed.
func plus(x, y []float32, gain float32, delay int) []float32 {
	sum := append([]float32(nil), x...)
	for i := delay; i < len(sum); i++ {
		sum[i] += gain * y[i-delay]
	}
	return sum
}

// leastSquares returns the energy of target that delayed references explain, by the definition.
func leastSquares(t *testing.T, target []float32, taps int, references ...[]float32) float64 {
	t.Helper()
	rows := len(target) + taps
	basis, y := mat.NewDense(rows, len(references)*taps, nil), mat.NewVecDense(rows, nil)
	for i, x := range target {
		y.SetVec(i, float64(x))
		for r, reference := range references {
			for lag := range taps {
				basis.Set(i+lag, r*taps+lag, float64(reference[i]))
			}
		}
	}
	var weights, fit mat.VecDense
	if err := weights.SolveVec(basis, y); err != nil {
		t.Fatal(err)
	}
	fit.MulVec(basis, &weights)
	return mat.Dot(&fit, &fit)
}

func TestEvaluateMatchesTheDefinition(t *testing.T) {
	const rate, taps, frames = 750, 24, 700
	for seed, leak := range []float32{1, 0.1, 0.001} {
		s := noise(uint64(seed), 4, frames)
		s[1] = plus(s[1], s[0], 0.3, 5) // Correlated sources exercise the cross terms.
		truth := Truth{Rate: rate, Images: []audio.Block{s[:1], s[1:2], s[2:3]}}
		track := plus(plus(plus(s[0], s[1], leak/2, 3), s[2], leak/3, 0), s[3], leak/4, 0)
		scores, err := truth.Evaluate(audio.Block{s[2], track, s[1]})
		if err != nil {
			t.Fatal(err)
		}
		energy := leastSquares(t, track, 1, track)
		own, all := leastSquares(t, track, taps, s[0]), leastSquares(t, track, taps, s[:3]...)
		got := scores[0]
		for name, pair := range map[string][2]float64{
			"SDR": {got.SDR, own / (energy - own)},
			"SIR": {got.SIR, own / (all - own)},
			"SAR": {got.SAR, all / (energy - all)},
		} {
			if want := 10 * math.Log10(pair[1]); !(math.Abs(pair[0]-want) < 0.01) {
				t.Errorf("leak %g: %s is %.3f dB, want %.3f", leak, name, pair[0], want)
			}
		}
		if got.Track != 1 || scores[1].Track != 2 || scores[2].Track != 0 {
			t.Errorf("leak %g: wrong pairing in %+v", leak, scores)
		}
	}
}

func TestSDRForgivesAFilterAtAnyMicAndSNRDoesNot(t *testing.T) {
	image := noise(1, 2, 16000)
	clear(image[1][15900:])
	track := plus(make([]float32, 16000), image[1], -0.5, 40)
	scores, err := Truth{Rate: 16000, Images: []audio.Block{image}}.SDR(audio.Block{track})
	if err != nil {
		t.Fatal(err)
	}
	if s := scores[0]; s.SDR < 80 || s.SNR > 1 || s.Mic != 1 {
		t.Errorf("got %+v, want a perfect SDR at microphone 1 and a poor SNR", s)
	}
}

func TestSpanLeavesOutSilentSourcesAndOtherAudio(t *testing.T) {
	s := noise(2, 2, 4000)
	clear(s[1][2000:])
	track := plus(plus(s[0], s[0], 0.1, 0), s[1], 1, 0)
	scores, err := Truth{Rate: 2000, Images: []audio.Block{s[1:], s[:1]}, From: 1}.SDR(audio.Block{track})
	if err != nil {
		t.Fatal(err)
	}
	if len(scores) != 1 || scores[0].Source != 1 || math.Abs(scores[0].SNR-20) > 0.01 {
		t.Errorf("got %+v, want source 1 alone with an SNR of 20 dB", scores)
	}
}

func TestUnseparatedSharesAChannel(t *testing.T) {
	s := noise(3, 2, 40000)
	mix := audio.Block{make([]float32, 40000), plus(s[0], s[1], 1, 0)}
	scores, err := Truth{Rate: 1000, Images: []audio.Block{s[:1], s[1:]}}.Unseparated(mix)
	if err != nil {
		t.Fatal(err)
	}
	if scores[0].Track != 1 || scores[1].Track != 1 || math.Abs(scores.Mean().SDR) > 0.3 {
		t.Errorf("got %+v, want both near 0 dB on channel 1", scores)
	}
}

func TestSilentTrackScoresWorst(t *testing.T) {
	scores, err := Truth{Rate: 1000, Images: []audio.Block{noise(4, 1, 500)}}.Evaluate(audio.NewBlock(1, 500))
	if err != nil || scores[0].SDR != -100 {
		t.Errorf("got %+v, %v; want an SDR of -100 dB", scores, err)
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	s, broken := noise(5, 2, 1000), noise(5, 2, 1000)
	broken[0][7] = float32(math.NaN())
	images := []audio.Block{s[:1], s[1:]}
	for words, c := range map[string]struct {
		truth  Truth
		tracks audio.Block
	}{
		"as many tracks": {Truth{Images: images}, s[:1]},
		"frames":         {Truth{Images: images}, noise(5, 2, 999)},
		"channels":       {Truth{Images: []audio.Block{s, s[:1]}}, s},
		"span":           {Truth{Images: images, From: 2}, s},
		"NaN":            {Truth{Images: images}, broken},
		"silent":         {Truth{Images: []audio.Block{audio.NewBlock(1, 1000)}}, s},
	} {
		c.truth.Rate = 1000
		if _, err := c.truth.Evaluate(c.tracks); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
}

func TestTonesAndRepeatedSourcesStaySolvable(t *testing.T) {
	tones := audio.NewBlock(2, 16000)
	for i := range 16000 {
		fade := math.Sin(math.Pi * float64(i) / 16000)
		tones[0][i], tones[1][i] = float32(fade*math.Sin(0.1*float64(i))), float32(fade*math.Sin(0.9*float64(i)))
	}
	track := plus(tones[0], tones[1], 0.01, 0)
	truth := Truth{Rate: 16000, Images: []audio.Block{tones[:1], tones[1:], tones[1:]}}
	scores, err := truth.Evaluate(audio.Block{track, tones[1], tones[1]})
	if err != nil || !(math.Abs(scores[0].SDR-40) < 0.1 && math.Abs(scores[0].SIR-40) < 0.1) {
		t.Errorf("got %+v, %v; want an SDR and SIR of 40 dB", scores, err)
	}
}
