package output

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/demix-audio/demix/audio/flacfile"
	"github.com/demix-audio/demix/audio/wavfile"
)

// kindBytes is how much of a file tells its kind. It reaches past the longest EDF header that is
// usual, which is all text.
const kindBytes = 1 << 17

// A Kind is a kind of content.
type Kind struct {
	name  string
	holds func(start []byte) bool
}

// The kinds that a user's own choice of name can stand for. KindOf knows more.
var (
	WAV  = Kind{"WAV audio", wavfile.Detect}
	FLAC = Kind{"FLAC audio", flacfile.Detect}
	Text = Kind{"text", func(start []byte) bool {
		return !slices.ContainsFunc(start, func(b byte) bool { return b < '\t' || b > '\r' && b < ' ' })
	}}
)

var byExtension = map[string]Kind{
	".wav": WAV,
	".png": startingWith("a PNG picture", "\x89PNG"),
	".pdf": startingWith("a PDF", "%PDF"),
	".edf": startingWith("an EDF recording", "0       "),
	".bdf": startingWith("a BDF recording", "\xffBIOSEMI"),
}

func startingWith(name, signature string) Kind {
	return Kind{name, func(start []byte) bool { return bytes.HasPrefix(start, []byte(signature)) }}
}

// KindOf returns the kind that a path's extension stands for: WAV, PNG, PDF, EDF, BDF or else Text.
func KindOf(path string) Kind {
	if kind, known := byExtension[strings.ToLower(filepath.Ext(path))]; known {
		return kind
	}
	return Text
}

// mayReplace refuses a file that holds anything but this kind.
func (k Kind) mayReplace(path string) error {
	start, err := readStart(path, kindBytes)
	if err != nil || len(start) == 0 || k.holds(start) {
		return err
	}
	holds := "is not " + k.name
	if WAV.holds(start) || FLAC.holds(start) {
		holds = "holds audio"
	}
	return fmt.Errorf("%s %s, and is never replaced by %s: choose another name for the output", path, holds, k.name)
}

func readStart(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
