package timeline

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// WriteRTTM writes a line for each turn.
func WriteRTTM(w io.Writer, recording string, turns []Turn, names Names) error {
	lines := bufio.NewWriter(w)
	for _, turn := range turns {
		_, _ = fmt.Fprintf(lines, "SPEAKER %s 1 %.3f %.3f <NA> <NA> %s <NA> <NA>\n", // Flush has the error.
			AsField(cmp.Or(recording, "_")), turn.Start, turn.End-turn.Start, AsField(names.Of(turn.Track)))
	}
	return lines.Flush()
}

// A Record is a SPEAKER line of an RTTM file.
type Record struct {
	Line             int // Counting from 1.
	Recording, Label string
	Start, End       float64 // Seconds.
}

// otherTypes are the records of RTTM that are no turns.
var otherTypes = strings.Fields("SPKR-INFO SEGMENT NOSCORE NO_RT_METADATA LEXEME NON-LEX NON-SPEECH FILLER EDIT IP SU CB A/P")

// The fields of a record, counting from 0. Two more may follow the label.
const recordingField, startField, durationField, labelField = 1, 3, 4, 7

const noValue = "<NA>"

// ReadRTTM returns the turns that last any time. It takes UTF-8, or UTF-16 with a byte order mark.
func ReadRTTM(r io.Reader) (records []Record, err error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	number := 0
	for lines.Scan() {
		for line := range strings.SplitSeq(strings.TrimRight(lines.Text(), "\r"), "\r") {
			number++
			line, _, _ = strings.Cut(strings.TrimPrefix(line, "\uFEFF"), ";;") // Joined files have a mark each.
			fields := strings.Fields(line)
			if len(fields) == 0 || strings.ContainsAny(fields[0][:1], "#;") || slices.Contains(otherTypes, strings.ToUpper(fields[0])) {
				continue
			}
			record, err := parseRecord(fields)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
			record.Line = number
			if record.End > record.Start {
				records = append(records, record)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d is too long for RTTM", number+1)
	}
	return records, lines.Err()
}

func parseRecord(fields []string) (Record, error) {
	if !strings.EqualFold(fields[0], "SPEAKER") || len(fields) <= labelField {
		return Record{}, errors.New("it is not RTTM, which has lines such as 'SPEAKER meeting 1 10.07 2.5 <NA> <NA> Anna <NA> <NA>'")
	}
	start, errStart := parseSeconds("start", fields[startField])
	duration, errDuration := parseSeconds("duration", fields[durationField])
	record := Record{Recording: fields[recordingField], Label: labelIn(fields[labelField:]), Start: start, End: start + duration}
	if err := cmp.Or(errStart, errDuration); err != nil || record.Label != "" {
		return record, err
	}
	return record, errors.New("the turn has no name: put one in the eighth field")
}

func parseSeconds(what, field string) (float64, error) {
	seconds, err := strconv.ParseFloat(field, 64)
	if err != nil || !(seconds >= 0) || math.IsInf(seconds, 0) {
		return 0, fmt.Errorf("the %s is %.20q: give seconds, such as 2.5", what, field)
	}
	return seconds, nil
}

// labelIn returns the label at the start of a record's last fields. People type names of several words there.
func labelIn(fields []string) string {
	for i, field := range fields {
		_, err := strconv.ParseFloat(field, 64)
		if field == noValue || i > 0 && (field[0] == '#' || err == nil && i >= len(fields)-2) {
			return strings.Join(fields[:i], "_")
		}
	}
	return strings.Join(fields, "_")
}
