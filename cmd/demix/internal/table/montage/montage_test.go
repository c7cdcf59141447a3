package montage

import (
	"math"
	"strings"
	"testing"
)

func TestNamesAsRecordersWriteThem(t *testing.T) {
	for labels, want := range map[string]string{
		"FPz|EEG FP1-REF|Fc5.|C3-M2|EEG T3-LE|RAW_AF7|O2 (uV)":           "Fpz Fp1 FC5 C3 T3 AF7 O2",
		"EOG1|VEOG|EOG left|LOC|E1-M2|EEG ROC-REF|hEOG":                  "eog eog eog eog eog eog eog",
		"ECG|EEG EKG1-REF|EMG chin|Resp oro-nasal|SpO2|Status|EXG3|DC01": "ecg ecg other other other other other other",
		"EEG 001|FFC1h|Cb1|ch7|EXG Channel 0":                            "eeg eeg eeg ? ?",
		"A1|A2|A3|C1|C3|C32|E1|E3":                                       "? ? ? ? ? ? ? ?",
		"Fp1-F7|F7-T7|Fz-Cz":                                             "Fp1- F7- Fz-",
		"Fp1-Cz|O2-Cz|A1":                                                "Fp1 O2 A1",
	} {
		var got []string
		for _, e := range Identify(strings.Split(labels, "|")) {
			switch {
			case e.Bipolar:
				got = append(got, e.Site+"-")
			case e.Site != "":
				got = append(got, e.Site)
			default:
				got = append(got, []string{Unknown: "?", EEG: "eeg", EOG: "eog", ECG: "ecg", Other: "other"}[e.Kind])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", labels, got, want)
		}
	}
}

func TestSitesLieWhereTheSystemPutsThem(t *testing.T) {
	for name, want := range map[string][2]float64{
		"Cz": {0, 0}, "C3": {-0.4, 0}, "T4": {0.8, 0}, "Fpz": {0, 0.8}, "Fp1": {-0.25, 0.76}, "F8": {0.65, 0.47}, "O2": {0.25, -0.76}, "T9": {-1, 0},
	} {
		if e := Identify([]string{name})[0]; math.Hypot(e.X-want[0], e.Y-want[1]) > 0.01 {
			t.Errorf("%s is at %.2f, %.2f; want %v", name, e.X, e.Y, want)
		}
	}
}
