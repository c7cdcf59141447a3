package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/cmd/demix/internal/session/voiceclip"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/stream"
)

// clipReaders bounds the clips that are in memory at once.
const clipReaders = 4

// A file with one of audioEndings must be a clip, and one with otherEndings is none. Any other is one if it opens.
var (
	audioEndings = strings.Fields(".wav .flac .m4a .mp3 .ogg .oga .opus .aac .aif .aiff .wma .caf .amr .w64 .au .mp4 .mov .webm .mka .mkv")
	otherEndings = strings.Fields(".html .txt .vtt .srt .json .jsonl .rttm .md .pdf .png .jpg .m3u .m3u8 .bak .partial-demix .older-demix")
)

// A voiceFile may hold someone's voice.
type voiceFile struct {
	path, name string
	info       fs.FileInfo
	audio      bool // Its ending says so.
	enrolled   bool
}

// listVoices leaves out what is plainly nobody's clip, so that a folder of stems will do.
func listVoices(dir string) (files []voiceFile, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("--voices needs a folder of clips such as Anna.wav: %w", err)
	}
	for _, entry := range entries {
		path, ending := filepath.Join(dir, entry.Name()), filepath.Ext(entry.Name())
		file := voiceFile{path: path, name: strings.TrimSpace(strings.TrimSuffix(entry.Name(), ending))}
		file.audio = slices.Contains(audioEndings, strings.ToLower(ending))
		if strings.HasPrefix(entry.Name(), ".") || unnamedTrack.MatchString(file.name) || file.name == mixName || slices.Contains(otherEndings, strings.ToLower(ending)) {
			continue
		}
		file.info, err = os.Stat(path)
		if err != nil && file.audio {
			return nil, fmt.Errorf("--voices: %w", err)
		}
		if err == nil && file.info.Mode().IsRegular() {
			files = append(files, file)
		}
	}
	return files, nil
}

// enrolVoices gives the engine the clips of Config.Voices.
func (s *session) enrolVoices(ctx context.Context) error {
	if err := s.separator.Enrol("", nil, s.rate()); errors.Is(err, stream.ErrNoVoices) {
		return UsageError{fmt.Errorf("--voices: %w", err)}
	}
	files, err := listVoices(s.Voices)
	if err != nil {
		return err
	}
	if len(s.input.files) == 1 { // It is the meeting. Several are microphones, each of which may be someone's.
		files = slices.DeleteFunc(files, func(file voiceFile) bool { return os.SameFile(file.info, s.input.files[0]) })
	}
	if s.input.device != nil {
		defer discard(s.input)()
	}
	if err := s.enrolAll(ctx, files); err != nil {
		return err
	}
	for _, file := range files {
		if !file.enrolled {
			continue
		}
		if err := checkName(file.name, s.candidates); err != nil {
			return fmt.Errorf("--voices: %s: %w", console.Printable(file.path), err)
		}
		s.candidates, s.plan.Inputs = append(s.candidates, file.name), append(s.plan.Inputs, file.info)
	}
	if s.candidates == nil {
		return fmt.Errorf("--voices: %s has no clips: give it one for each person, such as Anna.wav", console.Printable(s.Voices))
	}
	debug.FreeOSMemory() // Or the clips would stay resident beside the engine's buffers.
	return nil
}

// enrolAll reads ahead, but enrols in order, so that neither the names nor the error depend on timing.
func (s *session) enrolAll(ctx context.Context, files []voiceFile) error {
	progress := console.StartProgress(s.Stderr)
	defer progress.Stop()
	readers, reading := errgroup.WithContext(ctx)
	readers.SetLimit(clipReaders)
	done := make([]chan struct{}, len(files)+1) // Each is closed once all the files before it are enrolled.
	for i := range done {
		done[i] = make(chan struct{})
	}
	close(done[0])
	for i := range files {
		readers.Go(func() error {
			clip, rate, err := files[i].read(reading)
			select {
			case <-done[i]:
			case <-reading.Done():
				return reading.Err()
			}
			if err == nil {
				err = s.enrol(&files[i], clip, rate)
			}
			if err != nil && !errors.Is(err, errNoClip) {
				return fmt.Errorf("--voices: %w", err)
			}
			progress.Set("Learning the voices", float64(i+1)/float64(len(files)))
			close(done[i+1])
			return nil
		})
	}
	err := readers.Wait()
	return cmp.Or(ctx.Err(), err)
}

func (s *session) enrol(file *voiceFile, clip []float32, rate int) error {
	if err := s.separator.Enrol(file.name, clip, rate); err != nil {
		return fmt.Errorf("%s: %w: give a longer clip, or take it out of the folder", console.Printable(file.path), err)
	}
	file.enrolled = true
	return nil
}

var errNoClip = errors.New("it is not audio")

func (f voiceFile) read(ctx context.Context) (clip []float32, rate int, err error) {
	if ctx.Err() != nil {
		return nil, 0, ctx.Err()
	}
	source, err := recording.Open(f.path)
	if err != nil && !f.audio {
		return nil, 0, errNoClip
	} else if err != nil {
		return nil, 0, err
	}
	defer source.Close()
	if rate := source.Format().Rate; rate < voiceclip.LeastRate {
		return nil, 0, fmt.Errorf("%s: a sample rate of %d Hz is too low for a voice", console.Printable(f.path), rate)
	}
	return voiceclip.Excerpt(ctx, source)
}

// discard reads a device until stop is called. Its audio would otherwise back up, and count as lost.
func discard(source audio.Source) (stop func()) {
	reading, cancel := context.WithCancel(context.Background())
	var reader sync.WaitGroup
	reader.Go(func() {
		for block := audio.NewBlock(source.Format().Channels, 4096); reading.Err() == nil; {
			if _, err := source.Read(block); err != nil {
				return // The run will meet it too.
			}
		}
	})
	return func() {
		cancel()
		reader.Wait()
	}
}
