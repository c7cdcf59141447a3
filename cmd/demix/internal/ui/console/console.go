// Package console prints messages and tables in which users' own text, such as a file's name, cannot
// steer the terminal or break a line.
package console

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Printable spells out control characters, and bytes that are not UTF-8, as Go does.
func Printable(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) || r == utf8.RuneError && size == 1 {
			b.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

// Printf writes a message, in which strings and errors are made Printable. If that fails, there is
// nowhere left to say so.
func Printf(w io.Writer, format string, args ...any) {
	if false {
		_ = fmt.Sprintf(format, args...) // Has go vet check the callers.
	}
	safe := slices.Clone(args)
	for i, arg := range safe {
		switch arg.(type) {
		case string, error:
			safe[i] = Printable(fmt.Sprint(arg))
		}
	}
	_, _ = fmt.Fprintf(w, format, safe...)
}

// Notes prints a line for each remark.
func Notes(w io.Writer, notes []string) {
	for _, note := range notes {
		Printf(w, "Note: %s.\n", note)
	}
}

// A Table lines up rows whose cells are separated by tabs. Flush prints it, and returns any error.
type Table struct{ *tabwriter.Writer }

// NewTable returns an empty Table.
func NewTable(w io.Writer) Table { return Table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

// Row adds a line as Printf would, so its tabs must be in the format.
func (t Table) Row(format string, args ...any) { Printf(t, format+"\n", args...) }

// bareControls fits the control characters that encoding/json does not escape.
var bareControls = regexp.MustCompile(`[\x7f-\x9f]`)

// WriteJSON prints an indented value.
func WriteJSON(w io.Writer, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, bareControls.ReplaceAllStringFunc(string(text), func(control string) string {
		r, _ := utf8.DecodeRuneInString(control)
		return fmt.Sprintf(`\u%04x`, r)
	}))
	return err
}

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
