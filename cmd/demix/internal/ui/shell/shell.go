// Package shell writes a command so that it can be pasted from a page into the system's shell.
package shell

import (
	"fmt"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Name says in a sentence which shell Join writes for.
func Name() string {
	if runtime.GOOS == "windows" {
		return "PowerShell"
	}
	return "a shell"
}

// Join quotes each word that needs it.
func Join(words []string) string {
	quote := posixWord
	if runtime.GOOS == "windows" {
		quote = powerShellWord
	}
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, quote(word))
	}
	return strings.Join(quoted, " ")
}

func isPlain(word, marks string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

// posixWord quotes a word for sh, bash, zsh and fish. What a page or a paste would not carry faithfully,
// such as a carriage return or a byte that is not UTF-8, is left to printf.
func posixWord(word string) string {
	if isPlain(word, "-_./,:+@=") && word[0] != '=' { // Zsh would look that up as a program.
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
