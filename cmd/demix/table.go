package main

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"
)

// A table lines up rows whose cells are separated by tabs.
type table struct{ *tabwriter.Writer }

func newTable(w io.Writer, header string) table {
	t := table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	t.row("%s", header)
	return t
}

// row leaves errors to Flush.
func (t table) row(format string, args ...any) {
	_, _ = fmt.Fprintf(t, format+"\n", args...)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
