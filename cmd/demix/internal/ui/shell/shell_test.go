//go:build unix

package shell

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestAShellReadsAnyWordBackAsItWas(t *testing.T) {
	t.Chdir(t.TempDir())
	pieces := append(strings.Split("a é'\"\\$`!*?~#&;|<>(){}[]=%-\n\r\t\x1b\u00a0\u202e", ""), "\xff", "$(echo x)", "$HOME")
	random, words := rand.New(rand.NewPCG(1, 1)), []string{""}
	for range 200 {
		var word string
		for range 1 + random.IntN(5) {
			word += pieces[random.IntN(len(pieces))]
		}
		words = append(words, word)
	}
	line := Join(append([]string{"printf", `%s\0`}, words...))
	if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		t.Errorf("a page cannot carry %q", line)
	}
	if got, err := exec.Command("sh", "-c", line).Output(); err != nil || string(got) != strings.Join(words, "\x00")+"\x00" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPowerShellGetsNamesAsText(t *testing.T) {
	for word, want := range map[string]string{`C:\eeg\a.edf`: `C:\eeg\a.edf`, "--rate": "--rate", "Fp1,Fp2": "'Fp1,Fp2'", "$(a) it's ‘b": "'$(a) it''s ‘‘b'"} {
		if got := powerShellWord(word); got != want {
			t.Errorf("%s became %s", word, got)
		}
	}
}
