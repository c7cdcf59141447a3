package transcribe

import (
	"slices"
	"testing"
	"time"
)

func TestAWindowsCommandKeepsItsBackslashes(t *testing.T) {
	r, err := newCommand(keepBackslashes(`C:\tools\new.exe -m "\\nas\Ann's models\" 'a\b' {}`), time.Second)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{`C:\tools\new.exe`, "-m", `\\nas\Ann's models\`, `a\b`, "{}"}; !slices.Equal(r.words, want) {
		t.Errorf("got %q, want %q", r.words, want)
	}
}
