package output

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
)

var mono = audio.Format{Rate: 8000, Channels: 1}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// forced returns a plan for the named files in the folder out.
func forced(names ...string) Plan {
	plan := Plan{Force: true, Dir: "out", Subfolders: []string{"more"}, Supersedes: []string{"ours"}, Usual: regexp.MustCompile(`^\w\.`)}
	for _, name := range names {
		plan.Files = append(plan.Files, File{Path: filepath.Join("out", name), Kind: KindOf(name), Group: "ours"})
	}
	return plan
}

// fill gives each file that is not optional that many frames or letters.
func fill(s *Set, length int) error {
	for _, file := range s.plan.Files {
		var err error
		switch {
		case file.Optional:
		case filepath.Ext(file.Path) == ".wav":
			var sink audio.Sink
			if sink, err = s.CreateWAV(file.Path, mono); err == nil {
				err = sink.Write(audio.NewBlock(1, length))
			}
		default:
			var w io.Writer
			if w, err = s.Create(file.Path); err == nil {
				_, err = io.WriteString(w, strings.Repeat("a", length))
			}
		}
		if err != nil {
			return err
		}
	}
	return s.Flush()
}

func begin(t *testing.T, plan Plan, length int) *Set {
	t.Helper()
	s, err := Claim(plan)
	must(t, err)
	must(t, fill(s, length))
	return s
}

// kill leaves a Set as the end of its process would.
func kill(s *Set) {
	for _, c := range s.claims {
		_ = c.file.Close()
	}
}

func contents(t *testing.T) map[string]string {
	t.Helper()
	all := make(map[string]string)
	must(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // A folder holds nothing.
		all[filepath.ToSlash(path)] = string(data)
		return err
	}))
	return all
}

func wantNames(t *testing.T, want string) {
	t.Helper()
	if got := strings.ReplaceAll(strings.Join(slices.Sorted(maps.Keys(contents(t)))[2:], " "), "out/", ""); got != want {
		t.Errorf("the folder holds %s, want %s", got, want)
	}
}

func wantRefusal(t *testing.T, plan Plan, words string) {
	t.Helper()
	before := contents(t)
	if _, err := Claim(plan); err == nil || !strings.Contains(filepath.ToSlash(err.Error()), words) {
		t.Errorf("got %v, want %q", err, words)
	}
	if !maps.Equal(before, contents(t)) {
		t.Error("a refusal changed the folder")
	}
}

func TestOnlyWhatDemixWroteIsStale(t *testing.T) {
	t.Chdir(t.TempDir())
	other := forced("other.wav")
	other.Files[0].Group = "theirs"
	must(t, begin(t, other, 9).Commit())
	must(t, begin(t, forced("a.wav", "b.wav", "c.wav", "d.csv", "e.csv", "f.wav", "input.wav", "more/g.wav"), 9).Commit())
	must(t, os.Rename("out/c.wav", "out/h.wav"))
	must(t, os.WriteFile("out/e.csv", []byte("aaaabaaaa"), 0o666))
	must(t, wavfile.WriteFile("out/f.wav", audio.NewBlock(1, 9), mono, true))

	plan := forced("a.wav")
	plan.Protect("out/input.wav")
	plan.Force = false
	wantRefusal(t, plan, "add --force to replace out/a.wav, and to remove out/b.wav, out/d.csv and out/more/g.wav")
	plan.Force = true
	s := begin(t, plan, 5)
	must(t, s.Commit())
	wantNames(t, listName+" a.wav e.csv f.wav h.wav input.wav other.wav")
	if notes := filepath.ToSlash(strings.Join(s.Notes(), "")); !strings.Contains(notes, "write out/e.csv, out/f.wav and out/h.wav,") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestFilesAreReplacedOnlyByTheirOwnKind(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, begin(t, forced("a.wav", "b.txt"), 9).Commit())
	must(t, os.WriteFile("song.mp3", []byte("ID3\x04\x00\x00"), 0o666))
	must(t, os.WriteFile("night.edf", []byte("0"+strings.Repeat(" ", 65*256)+"\x01\x00"), 0o666))
	for words, file := range map[string]File{
		"a.wav holds audio": {Path: "out/a.wav", Kind: Text}, "b.txt is not WAV": {Path: "out/b.txt", Kind: WAV},
		"mp3 is not text": {Path: "song.mp3", Kind: Text}, "edf is not text": {Path: "night.edf", Kind: Text},
	} {
		wantRefusal(t, Plan{Files: []File{file}, Force: true}, words)
	}
}

func TestEarlierFilesAreWholeUntilCommit(t *testing.T) {
	for _, live := range []bool{false, true} {
		t.Chdir(t.TempDir())
		must(t, begin(t, forced("a.wav", "b.wav", "c.csv"), 9).Commit())
		before := contents(t)
		plan := forced("a.wav", "d.wav", "more/e.csv")
		plan.Live = live
		s, suffix := begin(t, plan, 5), map[bool]string{true: olderSuffix}[live]
		for _, path := range []string{"out/a.wav", "out/b.wav", "out/c.csv"} {
			if contents(t)[path+suffix] != before[path] {
				t.Errorf("%s is not whole", path+suffix)
			}
		}
		if exists("out/d.wav") != live {
			t.Errorf("with Live %v, the new file has the wrong name", live)
		}
		must(t, s.Undo())
		if !maps.Equal(before, contents(t)) {
			t.Errorf("with Live %v, Undo left %q", live, slices.Sorted(maps.Keys(contents(t))))
		}
	}
}

func TestKilledRunsPileUpNothingAndKeepTheLongestRecording(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, begin(t, forced("a.wav", "b.wav"), 99).Commit())
	longest, service := contents(t)["out/a.wav"], forced("a.wav")
	service.Live = true
	for range 4 {
		kill(begin(t, service, 5))
	}
	if contents(t)["out/a.wav"+olderSuffix] != longest || len(contents(t)) > 6 {
		t.Errorf("the crashes left %q", slices.Sorted(maps.Keys(contents(t))))
	}
	kill(begin(t, forced("a.wav", "c.wav"), 5))
	must(t, begin(t, service, 5).Commit())
	wantNames(t, "a.wav")
}

func TestKeepLeavesBothRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	plan := forced("a.wav")
	plan.Live = true
	must(t, begin(t, plan, 9).Commit())
	if older, err := begin(t, plan, 5).Keep(); err != nil || len(older) != 1 || !exists(older[0]) {
		t.Errorf("got %q, %v", older, err)
	}
	must(t, os.Remove("out/a.wav"))
	plan.Force = false
	must(t, begin(t, plan, 5).Commit())
	wantNames(t, "a.wav a.wav"+olderSuffix)
}

func TestOptionalFilesAreCheckedFirstAndReplacedOnlyIfWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, begin(t, forced("b.wav", "c.wav"), 9).Commit())
	must(t, wavfile.WriteFile("out/d.wav", audio.NewBlock(1, 9), mono, false))
	plan := forced("a.wav", "b.wav", "c.wav", "d.wav", "e.wav", "f.wav")
	for i := range plan.Files[1:] {
		plan.Files[1+i].Optional = true
	}
	plan.Force = false
	wantRefusal(t, plan, "replace out/d.wav, and to remove out/b.wav and out/c.wav")
	plan.Force, plan.Live = true, true
	s := begin(t, plan, 5)
	for _, path := range []string{"out/b.wav", "out/e.wav"} {
		_, err := s.CreateWAV(path, mono)
		must(t, err)
	}
	must(t, s.Commit())
	wantNames(t, "a.wav b.wav d.wav e.wav")
}

func TestASecondRunIsRefused(t *testing.T) {
	for _, live := range []bool{false, true} {
		t.Chdir(t.TempDir())
		plan := forced("a.wav")
		plan.Live = live
		for range 2 { // In an empty folder, then over earlier output.
			s := begin(t, plan, 9)
			wantRefusal(t, plan, "another run of demix is writing out/a.wav")
			wantRefusal(t, forced("renamed.wav"), "another run")
			wantRefusal(t, Plan{Files: []File{{Path: "out/../out/a.wav", Kind: WAV}}}, "another run")
			must(t, s.Commit())
		}
	}
}

func TestRunsThatRaceNeverShareAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, begin(t, forced("a.txt"), 1).Commit())
	var runs sync.WaitGroup
	var writing sync.Mutex
	for i := range 4 {
		runs.Go(func() {
			plan := Plan{Files: []File{{Path: "out/a.txt", Kind: Text}}, Force: true, Live: i%2 == 0}
			for range 200 {
				_, err := Write(t.Context(), plan, func(s *Set) error {
					if !writing.TryLock() {
						return errors.New("two runs hold one path")
					}
					defer writing.Unlock()
					return cmp.Or(fill(s, 1), map[int]error{0: io.EOF}[i])
				})
				if err != nil && !errors.Is(err, io.EOF) && !strings.Contains(err.Error(), "another run") {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
	wantNames(t, listName+" a.txt")
	if contents(t)["out/a.txt"] != "a" {
		t.Error("the file is damaged")
	}
}
