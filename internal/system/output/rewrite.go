package output

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
)

// Rewrite gives a file that this run has created other content, in one step. If it fails, the file stays as it was.
func (s *Set) Rewrite(path string, write func(io.Writer) error) error {
	return s.rewrite(path, func(c *claim, draft *os.File) error {
		sum := sha256.New()
		err := write(io.MultiWriter(draft, sum))
		if err == nil {
			c.sum = sum
		}
		return err
	})
}

// RewriteAudio is Rewrite for a file from CreateAudio, after a Flush.
func (s *Set) RewriteAudio(path string, format audio.Format, metadata wavfile.Metadata, write func(audio.Sink) error) error {
	return s.rewrite(path, func(c *claim, draft *os.File) error {
		w, err := s.startAudio(c, draft, format, metadata)
		if err != nil {
			return err
		}
		return cmp.Or(write(w), w.Close())
	})
}

func (s *Set) rewrite(path string, write func(*claim, *os.File) error) error {
	c := s.find(path)
	if c == nil || c.state < created || c.file == nil {
		return fmt.Errorf("output: %s was not created, or is closed", path)
	}
	draft, err := createLocked(path+draftSuffix, path)
	if err != nil {
		return fmt.Errorf("cannot write %s again: %w", path, err)
	}
	inherit(draft, c.earlier, ownerAccess)
	err = cmp.Or(draft.Truncate(0), write(c, draft))
	if err == nil && s.plan.Live { // Or a power cut could take what cannot be had again.
		err = draft.Sync()
	}
	if err == nil {
		_ = c.file.Close() // Windows replaces no open file. Nothing is buffered.
		c.file = draft
		err = os.Rename(path+draftSuffix, c.current())
	} else {
		_ = draft.Close()
	}
	if err != nil {
		_ = os.Remove(path + draftSuffix)
	}
	return err
}
