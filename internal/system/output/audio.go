package output

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/flacfile"
	"github.com/demix-audio/demix/audio/wavfile"
)

// An AudioFile is a WAV or FLAC file that is being written. Its Set closes it.
type AudioFile interface {
	audio.Sink
	WriteSilence(frames int64) error
	Close() error
}

// CreateWAV is Create for audio that inherits nothing.
func (s *Set) CreateWAV(path string, format audio.Format) (AudioFile, error) {
	return s.CreateAudio(path, format, wavfile.Metadata{})
}

// CreateAudio is Create for a file of the kind WAV or FLAC, with a timecode, tags or cues. FLAC has no cues.
func (s *Set) CreateAudio(path string, format audio.Format, metadata wavfile.Metadata) (AudioFile, error) {
	s.creating.Lock()
	defer s.creating.Unlock()
	c, err := s.create(path)
	if err != nil {
		return nil, err
	}
	w, err := s.startAudio(c, c.file, format, metadata)
	if err != nil {
		return nil, err
	}
	s.unsaved = append(s.unsaved, w)
	return w, nil
}

func (s *Set) startAudio(c *claim, file *os.File, format audio.Format, metadata wavfile.Metadata) (AudioFile, error) {
	label := s.labelOf(c, c.Provisional)
	if c.Kind.name == FLAC.name {
		return flacfile.NewWriter(file, format, label, metadata.VorbisComments())
	}
	return wavfile.NewWriter(staysOpen{file}, format, label, metadata)
}

// staysOpen keeps a file's lock until the Set ends.
type staysOpen struct{ *os.File }

func (staysOpen) Close() error { return nil }

// readLabel returns what the header of an audio file says, or "". name is the file's own, without any suffix of a run's.
func readLabel(path, name string) string {
	label := map[string]func([]byte) string{".wav": wavfile.Label, ".flac": flacfile.Label}[strings.ToLower(filepath.Ext(name))]
	if label == nil {
		return ""
	}
	start, _ := readStart(path, labelBytes) // What cannot be read has no label.
	return label(start)
}
