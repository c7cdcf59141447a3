package job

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

	"golang.org/x/sync/errgroup"

	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/internal/job/voiceclip"
	"github.com/demix-audio/demix/stream"
)

// clipReaders bounds the clips that are in memory at once.
const clipReaders = 4

// A file with one of AudioEndings must be a clip, and one with otherEndings is none. Any other is one if it opens.
var (
	AudioEndings = strings.Fields(".wav .flac .m4a .mp3 .ogg .oga .opus .aac .aif .aiff .wma .caf .amr .w64 .au .mp4 .mov .webm .mka .mkv")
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
		file.audio = slices.Contains(AudioEndings, strings.ToLower(ending))
		if strings.HasPrefix(entry.Name(), ".") || unnamedTrack.MatchString(file.name) || file.name == MixName || file.name == NoiseName || slices.Contains(otherEndings, strings.ToLower(ending)) {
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

// Voices is a folder of clips, such as Anna.wav, that name people.
type Voices struct {
	Dir      string
	Meeting  fs.FileInfo        // If set, it is no clip even if it lies in Dir.
	Progress func(done float64) // If set, it is called from any goroutine.
}

// Check refuses a folder that cannot be listed, without reading its clips.
func (v Voices) Check() error {
	_, err := listVoices(v.Dir)
	return err
}

// Enrol gives a separator the clips, and returns their names and files.
func (v Voices) Enrol(ctx context.Context, s *stream.Separator) (names []string, clips []fs.FileInfo, err error) {
	if err := s.Enrol("", nil, stream.MinRate); errors.Is(err, stream.ErrNoVoices) {
		return nil, nil, fmt.Errorf("--voices: %w", err)
	}
	files, err := listVoices(v.Dir)
	if err != nil {
		return nil, nil, err
	}
	files = slices.DeleteFunc(files, func(file voiceFile) bool { return os.SameFile(file.info, v.Meeting) })
	if err := v.enrolAll(ctx, s, files); err != nil {
		return nil, nil, err
	}
	for _, file := range files {
		if !file.enrolled {
			continue
		}
		if err := CheckName(file.name, names); err != nil {
			return nil, nil, fmt.Errorf("--voices: %s: %w", file.path, err)
		}
		names, clips = append(names, file.name), append(clips, file.info)
	}
	if names == nil {
		return nil, nil, fmt.Errorf("--voices: %s has no clips: give it one for each person, such as Anna.wav", v.Dir)
	}
	debug.FreeOSMemory() // Or the clips would stay resident beside the engine's buffers.
	return names, clips, nil
}

// enrolAll reads ahead, but enrols in order, so that neither the names nor the error depend on timing.
func (v Voices) enrolAll(ctx context.Context, s *stream.Separator, files []voiceFile) error {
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
				err = files[i].enrol(s, clip, rate)
			}
			if err != nil && !errors.Is(err, errNoClip) {
				return fmt.Errorf("--voices: %w", err)
			}
			if v.Progress != nil {
				v.Progress(float64(i+1) / float64(len(files)))
			}
			close(done[i+1])
			return nil
		})
	}
	err := readers.Wait()
	return cmp.Or(ctx.Err(), err)
}

func (f *voiceFile) enrol(s *stream.Separator, clip []float32, rate int) error {
	if err := s.Enrol(f.name, clip, rate); err != nil {
		return fmt.Errorf("%s: %w: give a longer clip, or take it out of the folder", f.path, err)
	}
	f.enrolled = true
	return nil
}

var errNoClip = errors.New("it is not audio")

func (f *voiceFile) read(ctx context.Context) (clip []float32, rate int, err error) {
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
		return nil, 0, fmt.Errorf("%s: a sample rate of %d Hz is too low for a voice", f.path, rate)
	}
	return voiceclip.Excerpt(ctx, source)
}
