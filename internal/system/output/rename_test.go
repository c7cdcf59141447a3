package output

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// renaming returns a plan whose a.wav may become named.wav.
func renaming() Plan {
	plan := forced("a.wav", "named.wav")
	plan.Files[0].Provisional, plan.Files[1].Optional = true, true
	return plan
}

func TestARenamedFileEndsAsAnyOther(t *testing.T) {
	t.Chdir(t.TempDir())
	run := func(live bool, length int) *Set {
		plan := renaming()
		plan.Live = live
		s := begin(t, plan, length)
		must(t, s.Rename("out/a.wav", "out/named.wav"))
		return s
	}
	must(t, run(false, 1).Commit())
	wantNames(t, "named.wav")
	first, _ := os.ReadFile("out/named.wav")
	wantFirst := func(path string) {
		t.Helper()
		if got, _ := os.ReadFile(path); !slices.Equal(got, first) {
			t.Errorf("%s is not the earlier file", path)
		}
	}
	for _, live := range []bool{false, true} {
		must(t, run(live, 2).Undo())
		wantNames(t, "named.wav")
		wantFirst("out/named.wav")
	}
	_, err := run(true, 3).Keep()
	must(t, err)
	wantNames(t, "named.wav named.wav"+olderSuffix)
	wantFirst("out/named.wav" + olderSuffix)
	must(t, run(false, 4).Commit())
	must(t, begin(t, forced("b.wav"), 1).Commit())
	wantNames(t, "b.wav")
}

func TestRenameSparesAFileThatHasAppeared(t *testing.T) {
	t.Chdir(t.TempDir())
	plan := renaming()
	plan.Force = false
	s := begin(t, plan, 1)
	must(t, os.WriteFile("out/named.wav", []byte("mine"), 0o666))
	err := s.Rename("out/a.wav", "out/named.wav")
	must(t, s.Commit())
	wantNames(t, "a.wav named.wav")
	if got, _ := os.ReadFile("out/named.wav"); err == nil || string(got) != "mine" {
		t.Errorf("got %v, and the file holds %q", err, got)
	}
}

func TestARewriteIsWholeOrNothingAndStaysDemixsOwn(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "text")
	s, err := Claim(Plan{Files: []File{{Path: path, Kind: Text, Group: "words"}}, Dir: dir, Live: true})
	if err != nil {
		t.Fatal(err)
	}
	writing := func(text string, err error) func(io.Writer) error {
		return func(w io.Writer) error {
			_, _ = io.WriteString(w, text)
			return err
		}
	}
	w, err := s.Create(path)
	if err := cmp.Or(err, writing("first", nil)(w), s.Rewrite(path, writing("second", nil))); err != nil || !isLocked(path) {
		t.Fatalf("got %v, or the file has lost its lock", err)
	}
	if err := errors.Join(s.Rewrite(path, writing("third", io.ErrShortWrite)), s.Commit()); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	text, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); string(text) != "second" || len(entries) != 2 || readList(dir).groupOf(path, "text") != "words" {
		t.Errorf("the file holds %q, among %v", text, entries)
	}
}
