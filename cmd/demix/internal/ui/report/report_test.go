package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/job/timeline"
)

const testRate = 8000

func write(t *testing.T, sink audio.Sink, b audio.Block) {
	t.Helper()
	if err := sink.Write(b); err != nil {
		t.Fatal(err)
	}
}

func pageOf(t *testing.T, s *Sketch, turns []timeline.Turn) string {
	t.Helper()
	var page strings.Builder
	r := Report{Mics: s, Tracks: s, Turns: turns}
	for k := range s.columns {
		r.Shown = append(r.Shown, Track{Index: k})
	}
	if err := r.Write(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestAnHourStaysSmallAndKeepsItsTimes(t *testing.T) {
	const beepSecond = 2700
	random := rand.New(rand.NewPCG(1, 2))
	noise, beep := audio.NewBlock(1, testRate), audio.NewBlock(1, testRate)
	for i := range testRate {
		noise[0][i] = 0.02 * float32(random.NormFloat64())
		beep[0][i] = 0.5 * float32(math.Sin(2*math.Pi*1000*float64(i)/testRate))
	}
	s := NewSketch(testRate, 1)
	var turns []timeline.Turn
	for second := range 3600 {
		turns = append(turns, timeline.Turn{Start: float64(second), End: float64(second) + 0.5})
		if second == beepSecond {
			write(t, s, beep)
		} else {
			write(t, s, noise)
		}
	}
	columns := s.columns[0]
	if page := pageOf(t, s, turns); len(columns) > mostColumns || len(page) > 150_000 || !strings.Contains(page, "Speech for 30:00, 50% of the time") {
		t.Errorf("%d columns, and a page of %d bytes", len(columns), len(page))
	}
	at := columns[int(beepSecond/s.columnSeconds())]
	band, bin := slices.Index(at.power[:], slices.Max(at.power[:])), 1000*len(s.taper)/testRate
	if at.peak < 0.49 || columns[len(columns)/2].peak > 0.2 || bin < s.edges[band] || bin >= s.edges[band+1] {
		t.Errorf("the beep has peak %v in bins %v, want 0.5 in bin %d", at.peak, s.edges[band:band+2], bin)
	}
}

func TestAnyRateAndLengthCanBeDrawn(t *testing.T) {
	for _, rate := range []int{8000, 11025, 12750, 16000, 25550, 44100, 192000} {
		for _, frames := range []int{1, rate / 2} {
			s, b := NewSketch(rate, 2), audio.NewBlock(2, frames)
			b[0][0], b[1][0] = float32(math.NaN()), float32(math.Inf(-1))
			write(t, s, b)
			if page := pageOf(t, s, nil); strings.Contains(page, `NaN `) || strings.Contains(page, "ZgotmplZ") || strings.Contains(page, "SDR") {
				t.Errorf("%d frames at %d Hz give a page with a bad value or a score", frames, rate)
			}
		}
	}
}

func TestOnlyATrackWithoutSoundIsFoldedAway(t *testing.T) {
	s, b := NewSketch(testRate, 4), audio.NewBlock(4, testRate)
	b[0][9], b[1][9] = 0.5, 0.001
	random := rand.New(rand.NewPCG(1, 2))
	for i := range b[3] {
		b[3][i] = 0.001 * float32(random.NormFloat64()) // Room tone.
	}
	write(t, s, b)
	shown, folded, _ := strings.Cut(pageOf(t, s, nil), "<details>")
	if strings.Count(shown, "<small>Other sound") != 2 || strings.Contains(shown, "Track 3") || strings.Count(folded, "<small>Nothing") != 2 {
		t.Error("the page does not show two tracks without speech, and fold two away")
	}
}

type lastBlock struct{ audio.Block }

func (l *lastBlock) Write(b audio.Block) error {
	l.Block = b
	return nil
}

func TestMixdownSurvivesADamagedChannel(t *testing.T) {
	var got lastBlock
	write(t, Mixdown(&got), audio.Block{{0.5, 0.5}, {0.25, float32(math.NaN())}})
	if !slices.Equal(got.Block[0], []float32{0.375, 0.25}) {
		t.Errorf("got %v", got.Block)
	}
}

func TestDirectionsStayFewAndKeepTheirTimes(t *testing.T) {
	d := NewDirections(nil)
	d.Add(1, 5, 270)
	for tenth := range 36000 {
		d.Add(0, float64(tenth)/10, float64(tenth/18000*90))
	}
	if at := func(seconds float64) int16 { return d.columns[0][int(seconds/d.seconds)] }; len(d.columns[0]) > mostColumns ||
		at(1790) != 0 || at(1810) != 90 || d.path(1) != "M1 90h1" {
		t.Errorf("%d columns of %v s, and the path %q", len(d.columns[0]), d.seconds, d.path(1))
	}
}
