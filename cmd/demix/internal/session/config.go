// Package session runs one job of live, replay, separate or demo: it opens the input, attaches the
// outputs and displays to the separator, finishes the files however the run ends, and sums up.
package session

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/geometry"
	"github.com/demix-audio/demix/cmd/demix/internal/session/transcribe"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/system/process"
	"github.com/demix-audio/demix/stream"
)

// Piped stands for standard input or standard output, in place of a path.
const Piped = "-"

// A Config is what the command line asks of a session. The command has checked whatever does not
// depend on the input.
type Config struct {
	Command string // The command line itself, for the report.

	Separation stream.Config  // The input sets Rate and Mics.
	Engine     string         // The name of Separation.Engine.
	Channels   string         // A list of those that are microphones, or "" for all that are not references.
	References string         // A list of the channels that carry what the device plays, or "".
	Geometry   string         // The name of an array, a file that says where the microphones are, or "".
	Array      geometry.Array // What Geometry stands for.
	Names      []string       // As the user listed them, until settleNames gives each track its own.
	Voices     string         // A folder of clips that name people, or "".
	Person     string         // The name that Track or Listen follows, or "".
	Turns      string         // An RTTM file to follow, or "". At most one of these three is given.

	Out      string           // A folder for the tracks, Piped or "".
	Track    job.Track        // The only one to write, or NoTrack for all.
	Encoding *audio.Encoding  // Of the tracks. Nil means the input's.
	OutRate  int              // Of the tracks. Zero means the input's.
	Raw      binary.ByteOrder // Makes piped tracks samples without a header.
	FLAC     bool             // The tracks are that, and not WAV. Encoding must suit it.
	Loudness float64          // LUFS, for tracks in files. Zero leaves them as they are.
	Report   bool
	Force    bool

	Events, RTTM string // A path, Piped or "". That of the events may be a named pipe or a descriptor.
	Summary      string // A path, Piped or "".
	Room         string // A path for what is learned, or "".
	Record       string // A path for the microphones, or "".

	Recogniser transcribe.Recogniser // Nil for no transcript. Without AllInFolder, its lines are only shown, and events.
	Clips      bool                  // It needs AllInFolder.

	ReferenceInput string // A device that captures what is played, or "".
	VirtualMic     string // The name of a source that offers Track, or else Foreground, or "".
	Wait           bool   // For devices that are absent at the start.

	Listen  job.Track
	Speaker string
	Buffer  time.Duration // What a device moves at once, or zero for the default.

	Duration time.Duration // Ends the run after that much audio, unless it is zero.
	RealTime bool          // Files go no faster than they would play.

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// PipedOutputs counts the outputs that go to standard output.
func (c *Config) PipedOutputs() int {
	return len(slices.DeleteFunc([]string{c.Out, c.Events, c.RTTM}, func(path string) bool {
		number, _ := process.Descriptor(path)
		return path != Piped && number != 1
	}))
}

// AllInFolder reports whether every track gets a file.
func (c *Config) AllInFolder() bool { return c.Out != "" && c.Out != Piped && c.Track == job.NoTrack }

// foregroundOnly reports whether the foreground, or a person in it, is written or played, and no other track is.
func (c *Config) foregroundOnly() bool {
	var used []job.Track
	if c.Out != "" {
		used = append(used, c.Track)
	}
	if c.VirtualMic != "" {
		used = append(used, cmp.Or(c.Track, job.Foreground))
	}
	if c.Listen != job.NoTrack {
		used = append(used, c.Listen)
	}
	return c.Recogniser == nil && len(used) > 0 && !slices.ContainsFunc(used, func(t job.Track) bool { return !t.InForeground() })
}

// A UsageError is a mistake in the command line that shows only once the input is open.
type UsageError struct{ error }
