package icareport

import (
	"slices"
	"strconv"
	"strings"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/shell"
)

// A Command is the one that made a page.
type Command struct {
	Start        []string // The program and its arguments, without --remove, --keep and --force.
	Kinds        []string // The words of --remove.
	Remove, Keep []int    // Components, counting from 0.
	Force        bool
}

// A commandLine is a Command as it is typed. The page's script writes another end for it.
type commandLine struct {
	Start, End, Kinds, Shell string
}

func (c Command) line() commandLine {
	l := commandLine{Start: shell.Join(c.Start), Kinds: strings.Join(c.Kinds, ","), Shell: shell.Name()}
	if list := slices.Concat(c.Kinds, numbers(c.Remove)); list != nil {
		l.End += " --remove " + strings.Join(list, ",")
	}
	if c.Keep != nil {
		l.End += " --keep " + strings.Join(numbers(c.Keep), ",")
	}
	if c.Force {
		l.End += " --force"
	}
	return l
}

func numbers(components []int) (list []string) {
	for _, k := range components {
		list = append(list, strconv.Itoa(k+1))
	}
	return list
}
