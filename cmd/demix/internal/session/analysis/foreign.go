package analysis

import (
	"fmt"
	"path/filepath"
	"strings"
)

// A foreignFormat holds EEG, and is not read here.
type foreignFormat struct {
	name   string
	opened string // The extension of the file that a reader opens.
	native string // How its own program exports EDF, if that is known.
}

var (
	eeglab      = foreignFormat{"an EEGLAB data set", ".set", "in EEGLAB, pop_writeeeg(EEG, 'out.edf', 'TYPE', 'EDF'), or "}
	brainVision = foreignFormat{name: "part of a BrainVision recording", opened: ".vhdr"}

	foreignFormats = map[string]foreignFormat{
		".fif": {name: "a FIF file of MNE or Neuromag", opened: ".fif"},
		".set": eeglab, ".fdt": eeglab,
		".vhdr": brainVision, ".vmrk": brainVision,
		".eeg": {name: "part of a BrainVision or Nihon Kohden recording", opened: ".vhdr"},
		".gdf": {name: "a GDF recording", opened: ".gdf"},
		".cnt": {name: "a Neuroscan or ANT recording", opened: ".cnt"},
		".mff": {name: "an EGI recording", opened: ".mff"},
	}
)

// foreignError returns nil unless the path is named like such a file.
func foreignError(path string) error {
	f, known := foreignFormats[filepath.Ext(strings.TrimSuffix(strings.ToLower(filepath.Clean(path)), ".gz"))]
	if !known {
		return nil
	}
	return fmt.Errorf("is %s, which demix does not read. Export it as EDF: %sin Python with mne and edfio, "+
		"mne.io.read_raw('in%s').export('out.edf')", f.name, f.native, f.opened)
}
