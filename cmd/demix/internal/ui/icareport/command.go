package icareport

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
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
	l, quote := commandLine{Kinds: strings.Join(c.Kinds, ","), Shell: "a shell"}, posixWord
	if runtime.GOOS == "windows" {
		l.Shell, quote = "PowerShell", powerShellWord
	}
	var words []string
	for _, word := range c.Start {
		words = append(words, quote(word))
	}
	l.Start = strings.Join(words, " ")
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

func isPlain(word, marks string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

// posixWord quotes a word for sh, bash, zsh and fish. What a page or a paste would not carry faithfully,
// such as a carriage return or a byte that is not UTF-8, is left to printf.
func posixWord(word string) string {
	if isPlain(word, "-_./,:+") {
		return word
	}
	out := "'"
	for len(word) > 0 {
		r, size := utf8.DecodeRuneInString(word)
		switch {
		case r == '\'' || r == '\\': // Fish gives a backslash a meaning even between quotes.
			out += `'\` + string(r) + `'`
		case r == '\n' || unicode.IsPrint(r) && r != utf8.RuneError:
			out += string(r)
		default:
			out += `'"$(printf '`
			for _, b := range []byte(word[:size]) {
				out += fmt.Sprintf(`\%03o`, b)
			}
			out += `')"'`
		}
		word = word[size:]
	}
	return out + "'"
}

// powerShellWord doubles typographic quotes too, since PowerShell takes them for plain ones.
func powerShellWord(word string) string {
	if isPlain(word, `-_./:\`) && (word[0] != '-' || isPlain(word, "-")) {
		return word
	}
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(word) + "'"
}
