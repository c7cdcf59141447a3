// Package montage reads the names of a recording's channels: which are EEG, and where on the head.
package montage

import (
	"slices"
	"strings"

	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

// A Kind is what a channel records, as far as its name tells.
type Kind int

// The kinds.
const (
	Unknown Kind = iota
	EEG
	EOG
	ECG
	Other
)

// An Electrode is what a channel's name says.
type Electrode struct {
	Kind Kind

	// Site is its name in the 10-10 system, such as "Fp1". It is empty if it has none, and the rest is then zero.
	// A channel between two sites has the first.
	Site string

	// X runs to the right ear and Y to the nose, as seen from above. Cz is at 0, the ring through Fpz,
	// T7 and Oz is at 0.8, and the nasion and the ears are at 1.
	X, Y float64

	Bipolar bool // The channel is the difference between two sites on the scalp.
}

var (
	eogName   = column.Pattern(`\b([hvlr]?eog[hvlr]?|[lr]oc|[lr][ei]o|[si]o [12]|eyes?)\b`)
	ecgName   = column.Pattern(`\be[ck]g[lr]?\b`)
	eegName   = column.Pattern(`^(s?eeg|ieeg|ecog)\b`)
	otherName = column.Pattern(`\b(emg|gsr|eda|erg|resp\w*|temp\w*|s[ap] ?o 2|spo|oxy\w*|ple?th?|pleth\w*|ppg|pulse|heart|hr|bpm|ibi|` +
		`\w*flow|nasal|thora\w*|thor|abd\w*|chest|chin|leg|snore|sound|audio|mic|photic|photo\w*|light|position|body|` +
		`acc|accel\w*|gyro\w*|mag|aux|analog|digital|dc|misc|other|battery|delta|theta|alpha|beta|gamma|pow|hsi|impedance|quality|cq|trig\w*|mark\w*|events?|stim?|status|sync)\b|^exg \d$`)

	// fineSite matches the 10-5 system, and other electrodes on the head that have no place here.
	fineSite = column.Pattern(`^([nfactpoi]{1,3} \d+( h)?|[nfactpoi]{2,3}z|(cb|sp|pg) [12]|[lr](m|pa))$`)
)

// Identify returns an Electrode for each of a recording's labels, such as "EEG Fp1-REF".
func Identify(labels []string) []Electrode {
	names := make([][]string, len(labels))
	numbered := map[string]bool{} // Letters that only count electrodes, as in BioSemi's A1 to H32.
	for i, label := range labels {
		names[i] = sitesIn(label)
		if letters, number := splitSite(names[i][0]); number > 10 || number > 2 && (letters == "a" || letters == "e") {
			numbered[letters] = true
		}
	}
	electrodes := make([]Electrode, len(labels))
	for i, label := range labels {
		letters, number := splitSite(names[i][0])
		e, placed := locate(letters, number)
		switch words := column.Words(label); {
		case eogName(words), letters == "e" && number > 0 && !numbered["e"]:
			e = Electrode{Kind: EOG}
		case placed && !numbered[letters]:
			if len(names[i]) > 1 {
				reference, onHead := locate(splitSite(names[i][1]))
				e.Bipolar = onHead && !reference.isEar()
			}
		case ecgName(words):
			e = Electrode{Kind: ECG}
		case otherName(words):
			e = Electrode{Kind: Other}
		case eegName(words), !numbered[letters] && fineSite(column.Words(names[i][0])):
			e = Electrode{Kind: EEG}
		default:
			e = Electrode{}
		}
		electrodes[i] = e
	}
	if sharedReference(names, electrodes) {
		for i := range electrodes {
			electrodes[i].Bipolar = false
		}
	}
	return electrodes
}

// sitesIn returns a label's parts in lower case, without a leading type. There is at least one.
func sitesIn(label string) []string {
	parts := strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return strings.ContainsRune(" -_.:/([", r) })
	for len(parts) > 1 && slices.Contains([]string{"eeg", "raw", "pol"}, parts[0]) {
		parts = parts[1:]
	}
	return append(parts, "")
}

// sharedReference reports whether channels such as Fp1-Cz and O2-Cz all have the same second site.
func sharedReference(names [][]string, electrodes []Electrode) bool {
	references := map[string]bool{}
	for i, e := range electrodes {
		if e.Bipolar {
			references[names[i][1]] = true
		}
	}
	return len(references) == 1
}
