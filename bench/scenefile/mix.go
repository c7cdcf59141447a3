package scenefile

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/internal/system/scratch"
)

const (
	// mixPeak is about the largest sample of a mix, which leaves headroom for its tracks.
	mixPeak = 0.5

	// noiseCrest is the ratio of peak to RMS that Gaussian noise reaches in hours.
	noiseCrest = 6
)

var sourceNames = regexp.MustCompile(`^source-[1-8]\.wav$`)

// Mixed describes the files that Mix wrote.
type Mixed struct {
	Format  audio.Format
	Seconds float64
	Notes   []string // Remarks on the files, for the user.
}

// Mix plays the file at paths[i] as the scene's source i, which must stand still, and writes the Paths
// in dir: all of them, or none. The files keep their relative levels, and set the scene's rate and length.
// force lets it replace an earlier scene.
func Mix(ctx context.Context, scene room.Scene, paths []string, dir string, force bool) (Mixed, error) {
	if err := Check(scene); err != nil {
		return Mixed{}, err
	}
	all, err := open(ctx, paths)
	defer all.close()
	if err != nil {
		return Mixed{}, err
	}
	scene.Rate = 0
	for _, f := range all {
		if f.Format().Rate < room.MinRate {
			return Mixed{}, fmt.Errorf("%s has a rate of %d Hz, need at least %d", f.path, f.Format().Rate, room.MinRate)
		}
		scene.Rate = max(scene.Rate, f.Format().Rate)
	}
	responses, err := impulseResponses(scene, travelSeconds+scene.Room.RT60)
	if err != nil {
		return Mixed{}, err
	}
	m := &mixer{scene: scene, responses: responses, format: audio.Format{Rate: scene.Rate, Channels: len(responses[0]), Encoding: audio.Int24}}

	plan := output.Plan{Force: force, Dir: dir, Supersedes: []string{Group}, Usual: sourceNames}
	plan.Protect(paths...)
	for _, path := range Paths(dir, len(paths)) {
		plan.Files = append(plan.Files, output.File{Path: path, Kind: output.WAV, Group: Group})
	}
	notes, err := output.Write(ctx, plan, func(set *output.Set) error { return m.run(ctx, all, dir, set) })
	return Mixed{m.format, float64(m.frames) / float64(scene.Rate), append(all.notes(), notes...)}, err
}

// A mixer plays the sounds twice: to find the levels of the noise and the files, and then to write them.
// Between the two, the dry sounds wait on the disk, since they may have come from pipes.
type mixer struct {
	scene     room.Scene
	responses []audio.Block // [source][mic][tap]
	format    audio.Format

	// Of the mix without noise.
	frames int
	energy float64
	peak   float32
}

func (m *mixer) run(ctx context.Context, all files, dir string, set *output.Set) error {
	store, err := scratch.Create(dir)
	if err != nil {
		return err
	}
	defer store.Close()
	dry := audio.Format{Rate: m.format.Rate, Channels: len(all), Encoding: audio.Float32}
	if err := m.measure(ctx, all, pcm.NewWriter(store, dry, binary.LittleEndian)); err != nil {
		return err
	}
	var sinks []audio.Sink
	for _, path := range Paths(dir, len(all)) {
		sink, err := set.CreateWAV(path, m.format)
		if err != nil {
			return err
		}
		sinks = append(sinks, sink)
	}
	return m.write(ctx, sinks, pcm.NewReader(io.NewSectionReader(store, 0, math.MaxInt64), dry, binary.LittleEndian))
}

func (m *mixer) measure(ctx context.Context, all files, store audio.Sink) error {
	var sounds []*drySound
	for _, f := range all {
		sounds = append(sounds, newDrySound(f, m.format.Rate))
	}
	read := func(dry audio.Block) (int, error) {
		var reads errgroup.Group
		for i, sound := range sounds {
			reads.Go(func() error { return sound.next(dry[i]) })
		}
		if err := reads.Wait(); err != nil {
			return 0, err
		}
		if err := store.Write(dry); err != nil {
			return 0, err
		}
		for _, sound := range sounds {
			m.frames = max(m.frames, sound.length())
		}
		if slices.ContainsFunc(all, func(f *file) bool { return !f.ended }) {
			return math.MaxInt, nil
		}
		return m.frames, nil
	}
	return play(ctx, m.responses, read, func(heard []audio.Block) error {
		for _, mic := range heard[0] {
			m.energy, m.peak = m.energy+float64(vec.Dot(mic, mic)), max(m.peak, vec.Peak(mic))
		}
		return nil
	})
}

func (m *mixer) write(ctx context.Context, sinks []audio.Sink, store audio.Source) error {
	noise := math.Sqrt(m.energy/float64(m.frames)/float64(m.format.Channels)) * math.Pow(10, -m.scene.SNR/20)
	peak := math.Hypot(float64(m.peak), noiseCrest*noise)
	if !(peak > 0 && peak <= math.MaxFloat32) {
		return errors.New("the mix is silent or not finite: check the gains, levels and noise")
	}
	random := rand.New(rand.NewPCG(m.scene.Seed, 0))
	read := func(dry audio.Block) (int, error) {
		_, err := readFull(dry, store)
		return m.frames, err
	}
	return play(ctx, m.responses, read, func(heard []audio.Block) error {
		var writes errgroup.Group
		for i, sound := range heard {
			writes.Go(func() error {
				for _, mic := range sound {
					for t := 0; i == 0 && noise > 0 && t < len(mic); t++ {
						mic[t] += float32(noise * random.NormFloat64())
					}
					vec.Scale(mic, mic, float32(mixPeak/peak))
				}
				return sinks[i].Write(sound)
			})
		}
		return writes.Wait()
	})
}
