package sheet

import (
	"math"
	"strings"
	"testing"

	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

// rewritten returns what Write makes of a table whose channels are left as they are.
func rewritten(t *testing.T, text string, options Options) (string, error) {
	t.Helper()
	s, err := read(t.Context(), text, options)
	if err != nil {
		return "", err
	}
	defer s.Close()
	var fields []Field
	var channels []int
	for i, c := range s.Columns {
		switch {
		case c.Role != column.Channel:
			fields = append(fields, Field{Name: c.Name, Copy: &s.Columns[i]})
		case c.Fault != nil:
			return "", c.Fault
		default:
			fields, channels = append(fields, Field{Name: c.Name, Replaces: &s.Columns[i]}), append(channels, i)
		}
	}
	var out strings.Builder
	err = s.Write(t.Context(), &out, fields, s.Samples(channels))
	return out.String(), err
}

func TestRowsOfEventsKeepTheirPlaces(t *testing.T) {
	const timed = "1,1.5,-2\n2,-0.25,14\n3,3,0.5\n4,7,0.1\n5,-4,9\n6,2.5,3\n"
	clocked := strings.ReplaceAll("\n"+timed[:len(timed)-1], "\n", "\n10:00:0")[1:] + "\n"
	wide := func(text string) string { return strings.ReplaceAll(text, "\n", ",\n") }
	within := func(text, event string) string {
		lines := strings.SplitAfterN(text, "\n", 3)
		return lines[0] + lines[1] + event + lines[2]
	}
	for name, c := range map[string]struct{ header, samples, event string }{
		"a word":        {"time,a,b,Elements\n", timed, "2.5,,,blink\n"},
		"a code":        {"t,a,b,Marker\n", timed, "2.5,,,7\n"},
		"times as text": {"TimeStamp,a,b,Elements\n", clocked, "10:00:02.500,,,/muse/event/connected Muse-A579\n"},
	} {
		for place, arrange := range map[string]func(samples string) string{
			"first":  func(samples string) string { return c.event + c.event + samples },
			"within": func(samples string) string { return within(samples, c.event) },
			"last":   func(samples string) string { return samples + c.event + c.event },
		} {
			if got, err := rewritten(t, c.header+arrange(c.samples), Options{}); got != c.header+arrange(wide(c.samples)) {
				t.Errorf("%s, %s: got %q, %v", name, place, got, err)
			}
		}
	}
	one := 1
	for _, c := range []struct {
		text, want string
		options    Options
	}{
		{"time,a,b\n" + within(timed, "2.5,eyes shut\n"), "time,a,b\n" + within(timed, "2.5,eyes shut,\n"), Options{}},
		{within(timed, "2.5,,,=go\n"), "column 1,column 2,column 3,column 4\n" + within(wide(timed), "2.5,,,'=go\n"), Options{}},
		{"time,a,b,note\n" + timed + "7,,,stop\n8,,,saved\n", "time,a,b,note\n" + wide(timed) + "7,,,stop\n", Options{Footer: &one}},
	} {
		if got, err := rewritten(t, c.text, c.options); got != c.want {
			t.Errorf("%q: got %q, %v", c.text, got, err)
		}
	}
	for _, text := range []string{"event,a,b,time\ngo,,,0.5\n,5,2,1\n,3,4,2\n,7,1,3\n,2,9,4\n", "time,a,b,event\ns,uV,uV\n0.5,,,go\n" + wide(timed)} {
		if got, err := rewritten(t, text, Options{}); got != strings.Replace(text, "s,uV,uV\n", "", 1) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for _, lost := range []string{"2.5,,,\n", "2.5,3,,blink\n", "2.5,,oops\n"} {
		if got, err := rewritten(t, "time,a,b,event\n"+within(timed, lost), Options{}); err == nil || !strings.Contains(err.Error(), "row 4") {
			t.Errorf("%q is no event, but gave %q, %v", lost, got, err)
		}
	}
}

func TestARateThatTheFileStates(t *testing.T) {
	for above, want := range map[string]float64{
		"%OpenBCI Raw EXG Data\n%Number of channels = 8\n%Sample Rate = 250 Hz\n%Board = Cyton\na,b": 250,
		"%\n%Sample Rate = 125.0 Hz\n%First Column = SampleIndex":                                    125,
		"title:x, sampling rate:eeg_128;mot_32, samples:1\na,b":                                      128,
		"# sampling_frequency (Hz): 512\na,b":                                                        512,
		"Sample rate: 1.024 kHz\na,b":                                                                1024,
		"fs,500\na,b":                                                                                500,
		"Heart rate: 72\na,b":                                                                        0,
		"Sampling: 40 ms\na,b":                                                                       0,
		"heart rate,baud rate":                                                                       0,
	} {
		if s, err := read(t.Context(), above+"\n"+rows+rows, Options{}); err != nil || s.Rate != want {
			t.Errorf("%q: got %+v, %v; want %v", above, s, err, want)
		}
	}
	if s, err := read(t.Context(), "a,b,Sampling Rate\n1,2,512\n"+rows, Options{}); err != nil || s.Rate != 512 {
		t.Errorf("a column for the rate: got %+v, %v", s, err)
	}
}

func TestTimesAsTextTellTheRate(t *testing.T) {
	for _, ends := range [][2]string{
		{"2024-02-01 10:00:59.500", "2024-02-01 10:01:00.500"}, {"2024-02-01T10:00:00+01:00", "2024-02-01T09:00:01Z"}, {"23:59:59.9", "00:00:00.9"},
	} {
		if got := textRate(ends[0], ends[1], 257); math.Abs(got-256) > 1e-6 {
			t.Errorf("%q: %v", ends, got)
		}
	}
}
