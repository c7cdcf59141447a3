package recording

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// mostRepairsNoted keeps the note on a very bad link short. Alignments lists them all.
const mostRepairsNoted = 8

// An Alignment says how one file was fitted to the others. Times are in seconds.
type Alignment struct {
	// Reference is the file that it was compared with. That is the file itself for the first one, and for
	// one that shares no sound with those before it.
	Reference int

	Rate   float64 // The true one, in Hz. It is the header's unless that is wrong.
	Start  float64 // Of the file, in the output. It is negative if silence was left out.
	Offset float64 // By which its recorder started later than the reference's.
	Drift  float64 // The share by which it ran faster.
	Wander float64 // How far it strayed from that, at most.

	Repairs []Repair
}

// A Repair is a place where a file was put back in step.
type Repair struct {
	At      float64 // In the output.
	Missing float64 // Silence stands in for this much. If it is negative, that much was dropped.
}

// Alignments returns, after Align, one for each of several files.
func (r *Recording) Alignments() []Alignment {
	if r.joined == nil {
		return nil
	}
	return r.joined.alignments
}

func (m mendedClock) alignment(ref int, rate, lead float64) Alignment {
	a := Alignment{Reference: ref, Rate: rate, Start: lead - m.offset, Offset: 0 - m.offset, Drift: m.drift, Wander: m.wander.extent()}
	for _, s := range m.slips {
		a.Repairs = append(a.Repairs, Repair{At: s.t + lead, Missing: -s.seconds})
	}
	return a
}

// describe returns a note for each thing that was not simply synchronous.
func describe(files []*file, alignments []Alignment) (notes []string) {
	var apart []string
	for i, a := range alignments {
		name := printable(files[i].name)
		if a.Reference == i && i > 0 {
			apart = append(apart, name)
		}
		if said := files[i].rate(); a.Rate != said {
			notes = append(notes, fmt.Sprintf("%s: its header says %.0f Hz, but it was recorded at %.0f Hz; corrected", name, said, a.Rate))
		}
		if found := a.describeClock(); found != "" {
			notes = append(notes, fmt.Sprintf("%s: its recorder %s than that of %s; corrected", name, found, printable(files[a.Reference].name)))
		}
		if a.Repairs != nil {
			notes = append(notes, name+": "+a.describeRepairs())
		}
	}
	if apart != nil {
		notes = append(notes, fmt.Sprintf("%s shares no sound with %s, so they are not from one room, and were taken as simultaneous; "+
			`if they are separate episodes, run 'for f in *.wav; do demix separate "$f" -o "${f%%.*}"; done'`,
			printable(files[0].name), strings.Join(apart, " or ")))
	}
	return notes
}

func (a Alignment) describeClock() string {
	var found []string
	if a.Offset != 0 {
		found = append(found, fmt.Sprintf("started %.3f s %s", math.Abs(a.Offset), bySign(a.Offset, "later", "earlier")))
	}
	if a.Drift != 0 {
		speed := fmt.Sprintf("%.2f ppm", math.Abs(a.Drift)*1e6)
		if a.Wander > 0 {
			speed = "unevenly, on average " + speed
		}
		found = append(found, "ran "+speed+" "+bySign(a.Drift, "faster", "slower"))
	}
	return strings.Join(found, " and ")
}

func (a Alignment) describeRepairs() string {
	var found []string
	for _, r := range a.Repairs[:min(len(a.Repairs), mostRepairsNoted)] {
		length := inWords(math.Abs(r.Missing), 100*time.Microsecond)
		found = append(found, fmt.Sprintf("%s %s at %s", bySign(r.Missing, "lost", "gained"), length, inWords(r.At, 100*time.Millisecond)))
	}
	if more := len(a.Repairs) - len(found); more > 0 {
		found = append(found, fmt.Sprintf("and slipped %d more times", more))
	}
	return strings.Join(found, ", ") + "; repaired"
}

func inWords(seconds float64, precision time.Duration) string {
	return time.Duration(seconds * float64(time.Second)).Round(precision).String()
}

func bySign(v float64, positive, negative string) string {
	if v > 0 {
		return positive
	}
	return negative
}
