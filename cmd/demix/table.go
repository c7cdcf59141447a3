package main

import (
	"io"
	"strings"

	"github.com/demix-audio/demix/internal/ui/console"
)

type table struct{ console.Table }

func newTable(w io.Writer, header string) table {
	t := table{console.NewTable(w)}
	t.row(strings.ReplaceAll(header, "%", "%%")+"%s", "")
	return t
}

func (t table) row(format string, args ...any) { t.Row(format, args...) }
