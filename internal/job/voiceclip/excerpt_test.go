package voiceclip

import (
	"io"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/testdata"
)

// A stem has a dead channel, and on the other a residue of one voice for 70 s, and then its owner's.
type stem struct {
	residue, own []float32
	read, frames int
}

const ownerStarts = 70 * testdata.Rate

func (*stem) Format() audio.Format { return audio.Format{Rate: testdata.Rate, Channels: 2} }

func (s *stem) Read(dst audio.Block) (int, error) {
	if s.read >= s.frames {
		return 0, io.EOF
	}
	for i := range dst[1] {
		dst[0][i], dst[1][i] = 0, 0.02*s.residue[s.read%len(s.residue)]
		if s.read >= ownerStarts {
			dst[1][i] = s.own[s.read%len(s.own)]
		}
		s.read++
	}
	return dst.Frames(), nil
}

func TestAStemGivesItsOwnerAndIsReadOnlyAsFarAsIsUseful(t *testing.T) {
	residue, own := testdata.Voice(0), testdata.Voice(1)
	for _, c := range []struct{ seconds, least, most int }{{80, 8, 10}, {3600, 55, 60}} {
		s := &stem{residue: residue, own: own, frames: c.seconds * testdata.Rate}
		clip, rate, err := Excerpt(t.Context(), s)
		if err != nil || len(clip) < c.least*rate || len(clip) > c.most*rate || s.read > 150*rate {
			t.Fatalf("got %d s after reading %d s, and %v", len(clip)/testdata.Rate, s.read/testdata.Rate, err)
		}
		if !slices.Equal(clip[:100], own[ownerStarts%len(own):][:100]) {
			t.Error("the clip does not start with the owner's first words")
		}
	}
}
