package column

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

const timeUnits = `s|secs?|seconds?|ms|msec|millis|milliseconds?|us|usec|micros|microseconds?|ns|nanos|nanoseconds?`

// A name settles a role, and a word in a name needs the numbers to agree.
var (
	clockName = words(`^(time|times|date|datetime|zeit|datum|temps|fecha|tiempo)( (` + timeUnits + `|utc|min|h))?$|` +
		`\btime ?stamps?\b|^(millis|micros|uptime|unix ?time)$`)
	markerName = words(`^(markers?|triggers?|trig|stim|sti|status|events?|labels?|annotations?|ttl)( ?(channel|code|id|value|type))?( \d+)?$`)

	counterWord = words(`^$|time|date|\b(t|n|nr|no|ts|` + timeUnits + `|samples?|index|idx|id|frame|row|day|year|epoch|unnamed|` +
		`clock|ticks?|elapsed|count|counter|packet|package|seq|sequence)\b`)
	markerWord = words(`\b(markers?|marks?|triggers?|trig|stim|stimulus|status|events?|labels?|class|target|condition|` +
		`trial|epoch|block|session|subject|state|stage|code|flag|button|sync|id)\b`)

	milliseconds = words(`\b(ms|msec|millis|milliseconds?)\b`)
	microseconds = words(`\b(us|usec|micros|microseconds?)\b`)
	nanoseconds  = words(`\b(ns|nanos|nanoseconds?)\b`)
	seconds      = words(`\b(s|secs?|seconds?)\b|^(t|times?|zeit|temps|tiempo)$|\btime ?stamps?\b`)

	// timeWithUnit covers a unit or a format in brackets, whatever it is.
	timeWithUnit = Pattern(`(?i)^\W*(time|times|date|datetime|zeit|datum|temps|fecha|tiempo)[ _]*[(\[/]`)
)

// Pattern returns a test for a regular expression, which is compiled on first use to keep every
// command quick to start.
func Pattern(expression string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(s string) bool { return compiled().MatchString(s) }
}

func words(expression string) func(string) bool {
	matches := Pattern(expression)
	return func(name string) bool { return matches(Words(name)) }
}

// Words returns the words and numbers of a name such as "sampleIndex_2", in lower case and one space apart.
func Words(name string) string {
	var out strings.Builder
	previous := ' '
	for _, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		} else if unicode.IsDigit(r) != unicode.IsDigit(previous) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			out.WriteByte(' ')
		}
		previous = r
		if r == 'µ' || r == 'μ' {
			r = 'u'
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

// IsClockName reports whether only a column of times or dates would have this name.
func IsClockName(name string) bool { return clockName(name) || timeWithUnit(name) }

// IsMarkerName reports whether only a column of markers would have this name.
func IsMarkerName(name string) bool { return markerName(name) }

// IsCounterName reports whether a counter or a clock may well have this name, or this lack of one.
func IsCounterName(name string) bool { return counterWord(name) }

// IsUsualName reports whether a clock, a counter or a marker may well have this name.
func IsUsualName(name string) bool {
	return Words(name) != "" && (IsClockName(name) || markerWord(name) || counterWord(name))
}

// secondsPerUnit returns 0 unless the name is that of a clock in seconds or a part of one.
func secondsPerUnit(name string) float64 {
	switch {
	case milliseconds(name):
		return 1e-3
	case microseconds(name):
		return 1e-6
	case nanoseconds(name):
		return 1e-9
	case seconds(name):
		return 1
	}
	return 0
}
