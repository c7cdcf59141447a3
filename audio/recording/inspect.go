package recording

import (
	"context"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// An unused input is steady to within steadyDecibels, and stays faintDecibels under the loudest channel.
	steadyDecibels, faintDecibels = 8, 30

	// mostInspected is the most channels with sound that a file may have. No run could take so many.
	mostInspected = 32
)

// A Use says what a channel holds.
type Use int

// The uses of a channel.
const (
	Sound  Use = iota // Some of its own.
	Unused            // Silence, or the hiss of an open input.
	Mix               // Only a sum of other channels of its file or of other files, or a copy of one.
	Stereo            // One side of a feed without speech, such as jingles, that no microphone hears.
)

// Inspect reads through each file of more than one channel, and returns what each channel of the recording
// holds. It also finds calls for CancelCalls. The recording of a call whose sides have files of their own is
// known only after Align. Inspect tells progress what share is done, from any goroutine.
func (r *Recording) Inspect(ctx context.Context, progress func(done float64)) ([]Use, error) {
	r.decodeOnce()
	uses, calls := make([][]Use, len(r.files)), make([][]Call, len(r.files))
	shares := newShares(len(r.files), progress)
	if err := inParallel(len(r.files), func(i int) (err error) {
		uses[i], calls[i], err = inspect(ctx, r.files[i], shares[i])
		return err
	}); err != nil {
		return nil, err
	}
	for _, i := range r.mixes {
		uses[i] = slices.Repeat([]Use{Mix}, len(uses[i]))
	}
	for i, own := range calls {
		channels := channelsOf(r.files, i)
		for _, call := range own {
			for k, mic := range call.Heard {
				call.Heard[k] = channels[mic]
			}
			call.Channel = channels[call.Channel]
			r.calls = append(r.calls, call)
		}
	}
	return slices.Concat(uses...), nil
}

func inspect(ctx context.Context, f *file, progress func(float64)) ([]Use, []Call, error) {
	uses := make([]Use, f.Format().Channels)
	if len(uses) == 1 || f.Format().Rate < minJoinRate {
		return uses, nil, nil
	}
	heard, products, err := measureChannels(ctx, f, progress)
	if heard == nil {
		return uses, nil, err
	}
	var used []int
	for c, isIdle := range idleChannels(heard) {
		if isIdle {
			uses[c], heard[c] = Unused, nil
		} else {
			used = append(used, c)
		}
	}
	for _, c := range products.findMixes(used) {
		uses[c], heard[c] = Mix, nil
	}
	calls, err := callsWithin(ctx, f, heard)
	if err != nil {
		return nil, nil, err
	}
	mixes, err := mixesWithin(ctx, f, heard, calls)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range mixes {
		uses[c] = Mix
	}
	feeds, err := findStereoFeeds(ctx, f, heard)
	for _, left := range feeds {
		switch {
		case slices.ContainsFunc(calls, func(call Call) bool { return call.Channel == left || call.Channel == left+1 }):
		case heard[left].hasSpeech(): // A guest is one talker, on one track.
			uses[left+1] = Mix
		default:
			uses[left], uses[left+1] = Stereo, Stereo
		}
	}
	return uses, calls, err
}

// measureChannels returns nothing if the file soon proves to have too many channels with sound.
func measureChannels(ctx context.Context, f *file, progress func(float64)) ([]levels, *productLog, error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	f, err := f.reopen(ctx)
	if err != nil {
		return nil, nil, err
	}
	channels := f.Format().Channels
	heard, products, previous := make([]levels, channels), newProductLog(channels), make([]float32, channels)
	t, block := newTrack(f, steadyRoute(1), resample.New), audio.NewBlock(channels, f.Format().Rate/cellsPerSecond)
	for cell := 1; !t.ended; cell++ {
		if err := t.fill(block); err != nil {
			return nil, nil, err
		}
		if t.ended && cell > 1 { // The step to the silence after the end is no sound.
			break
		}
		for c, x := range block {
			muteGarbage(x)
			if cell == 1 {
				previous[c] = x[0]
			}
			previous[c] = emphasise(x, previous[c])
			heard[c] = append(heard[c], levelOf(float64(vec.Dot(x, x))/float64(len(x))))
		}
		products.add(block)
		if cell%(10*cellsPerSecond) == 0 {
			progress(shareRead(t.frames, f))
			if ctx.Err() != nil || channels > mostInspected && channels-count(idleChannels(heard)) > mostInspected {
				return nil, nil, ctx.Err()
			}
		}
	}
	return heard, products, nil
}

func count(marks []bool) int {
	return len(slices.DeleteFunc(marks, func(marked bool) bool { return !marked }))
}

func idleChannels(heard []levels) (idle []bool) {
	loudest := 0
	for _, l := range heard {
		loudest = max(loudest, l.quantile(1))
	}
	for _, l := range heard {
		idle = append(idle, l.quantile(1) <= min(loudest-faintDecibels, l.quantile(0.5)+steadyDecibels) || l.quantile(1) == 0)
	}
	return idle
}
