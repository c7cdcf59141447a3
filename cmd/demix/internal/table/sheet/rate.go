package sheet

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

// rateStatement matches OpenBCI's "%Sample Rate = 250 Hz", Emotiv's "sampling rate:eeg_128;mot_32", "fs,500" and
// the like. A short name must start its line, so that "heart rate: 72" is none.
var rateStatement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:\bsampl(?:e|ing)[ _-]?(?:rate|freq(?:uency)?)|\b(?:sampling|srate|sfreq)|^\W*(?:fs|rate))` +
		`[ _(\[]*(k?hz)?[)\]"]*[\s:="]*(?:eeg_?)?(\d+(?:[.,]\d+)?)\s*(k?hz|ms|[uµ]s)?`)
})

// statedRate returns the samples per second that the rows above the samples give, or else the first
// cell of a column that is named for it. It returns 0 if none does.
func (l layout) statedRate(rows []row) float64 {
	var lines []string
	for _, r := range rows {
		if r.line >= l.firstLine {
			for c, name := range l.header.cells {
				lines = append(lines, name+"="+r.cell(c))
			}
			break
		}
		lines = append(lines, strings.Join(r.cells, " "))
	}
	for _, line := range lines {
		match := rateStatement().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		rate, _ := strconv.ParseFloat(strings.Replace(match[2], ",", ".", 1), 64) // The pattern lets only numbers through.
		switch unit := strings.ToLower(match[1] + match[3]); {
		case rate > maxRate:
		case strings.HasPrefix(unit, "k"):
			return 1000 * rate
		case !strings.HasSuffix(unit, "s"):
			return rate
		}
	}
	return 0
}

// maxRate, in Hz, is that of --rate.
const maxRate = 1e9

// textRate returns the rows per second between a first and a last time such as "2024-02-01 10:00:00.004",
// or 0 if they are not such times.
func textRate(first, last string, rows int) float64 {
	for _, layout := range []string{time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.TimeOnly} {
		from, badFrom := time.Parse(layout, first)
		to, badTo := time.Parse(layout, last)
		if layout == time.TimeOnly && to.Before(from) {
			to = to.AddDate(0, 0, 1)
		}
		if badFrom == nil && badTo == nil && to.After(from) {
			return float64(rows-1) / to.Sub(from).Seconds()
		}
	}
	return 0
}

// rateOf returns the rows per second that a column tells, or 0.
func (s *scan) rateOf(c int, role column.Role) float64 {
	if t := &s.tallies[c]; t.fault == nil && (role == column.Clock || role == column.Counter) {
		return t.Rate(s.header.cell(c))
	}
	return textRate(s.first.cell(c), s.last.cell(c), s.rows)
}
