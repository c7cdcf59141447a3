package session

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/system/output"
)

// standingTracks returns how many tracks there are whether or not they hold anything. The others are
// extra: they wait for talkers who outnumber the microphones, and show nowhere until they have sound.
func (s *session) standingTracks() int {
	if s.Separation.Sources > 0 {
		return s.separator.Tracks()
	}
	return min(s.separator.Tracks(), s.Separation.Mics)
}

// watchExtraTracks gives usedTracks what it needs to know.
func (s *session) watchExtraTracks() {
	if tracks := s.separator.Tracks(); tracks > s.standingTracks() {
		s.sounded = make(soundDetector, tracks)
		s.quickTracks = append(s.quickTracks, s.sounded)
	}
}

// usedTracks returns, once the run is over, the standing tracks and the extra ones that had sound.
func (s *session) usedTracks() (tracks []int) {
	for k := range s.separator.Tracks() {
		if k < s.standingTracks() || s.sounded == nil || s.sounded[k] {
			tracks = append(tracks, k)
		}
	}
	return tracks
}

// A soundDetector is a sink that marks each channel that is not digital silence.
type soundDetector []bool

func (d soundDetector) Write(src audio.Block) error {
	for c := range d {
		d[c] = d[c] || hasSound(src[c])
	}
	return nil
}

func hasSound(samples []float32) bool { return vec.Peak(samples) > 0 }

// planTrack plans the file of one track. An extra track gets its file only if it has sound.
func (s *session) planTrack(track int, path, group string, format audio.Format) audio.Sink {
	return s.planLateFile(output.File{Kind: output.WAV, Group: group, Optional: track >= s.standingTracks()}, func() string { return path }, format)
}

// planLateFile asks for the path again once the input is prepared. An Optional file is created only if it has sound.
func (s *session) planLateFile(file output.File, path func() string, format audio.Format) audio.Sink {
	sink := new(lateFile)
	file.Path = path()
	s.plan.Files = append(s.plan.Files, file)
	s.openers = append(s.openers, func(files *output.Set) (err error) {
		path, metadata := path(), s.input.metadata(format.Rate)
		sink.create = func() (output.AudioFile, error) { return files.CreateAudio(path, format, metadata) }
		if !file.Optional {
			sink.file, err = sink.create()
		}
		return err
	})
	return sink
}

// A lateFile is a mono sink that creates its file at the first sound, with the silence before that.
type lateFile struct {
	create  func() (output.AudioFile, error)
	file    output.AudioFile
	silence int64 // Frames.
	sounded bool
}

func (f *lateFile) Write(src audio.Block) (err error) {
	const worthSkipping = 4096 // Frames.
	f.sounded = f.sounded || hasSound(src[0])
	if f.file != nil && !f.sounded && src.Frames() >= worthSkipping {
		return f.file.WriteSilence(int64(src.Frames()))
	}
	if f.file == nil {
		if !f.sounded {
			f.silence += int64(src.Frames())
			return nil
		}
		if f.file, err = f.create(); err != nil {
			return err
		}
		if err := f.file.WriteSilence(f.silence); err != nil {
			return err
		}
	}
	return f.file.Write(src)
}
