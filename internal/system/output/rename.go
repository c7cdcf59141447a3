package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// labelRoom is the bytes of a Provisional file's label, enough for any file name.
const labelRoom = 320

// labelOf returns what the header of a claim's audio file says.
func (s *Set) labelOf(c *claim, provisional bool) string {
	text := label(c.Group, s.nameInDir(c.Path))
	if text == "" || !provisional {
		return text
	}
	return text + string(make([]byte, max(0, labelRoom-len(text))))
}

// Rename makes a Provisional audio file, after a Flush, another of the plan's files, which must not have been
// created. If it fails, the file keeps its name.
func (s *Set) Rename(from, to string) error {
	old := s.find(from)
	if old == nil || !old.Provisional || old.state < created {
		return fmt.Errorf("output: %s is not provisional, or was not created", from)
	}
	c, err := s.admit(to)
	if err != nil {
		return err
	}
	before, after := s.labelOf(old, true), s.labelOf(c, true)
	if err := old.relabel(before, after); err != nil {
		return err
	}
	if err := s.move(old, c); err != nil {
		return errors.Join(err, old.relabel(after, before))
	}
	return nil
}

// move hands a new file from one claim to another that is locked. Its own lock goes with it.
func (s *Set) move(from, to *claim) error {
	target, state := to.Path+partialSuffix, created
	if s.placesAtOnce(to) {
		if err := to.setAside(); err != nil {
			return err
		}
		target, state = to.Path, placed
	}
	err := to.release()
	to.state = checked
	if err == nil {
		err = os.Rename(from.current(), target)
	}
	if err != nil {
		return err
	}
	to.file, to.state, from.file, from.state = from.file, state, nil, checked
	return nil
}

// relabel replaces a label by another of the same length.
func (c *claim) relabel(before, after string) error {
	start, err := readStart(c.current(), labelBytes)
	at := bytes.Index(start, []byte(before))
	switch {
	case err != nil:
		return err
	case at < 0 || len(after) != len(before):
		return fmt.Errorf("output: the label of %s cannot be changed", c.Path)
	}
	_, err = io.WriteString(io.NewOffsetWriter(c.file, int64(at)), after)
	return err
}
