//go:build unix

package output

import (
	"cmp"
	"os"
	"syscall"
	"testing"
)

func TestAddKeepsNothingOpen(t *testing.T) {
	t.Chdir(t.TempDir())
	var usual syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual)
	if err := cmp.Or(err, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 32, Max: usual.Max})); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual) })

	plan := Plan{Dir: "out", Subfolders: []string{"clips"}, Supersedes: []string{"clips"}, Force: true}
	for _, count := range []int{60, 40} { // The second run replaces some, and removes the rest.
		_, err := Write(t.Context(), plan, func(s *Set) (err error) {
			for i := range count {
				err = cmp.Or(err, s.Add(File{Path: Numbered("out/clips", "clip", i), Kind: WAV, Group: "clips"}, nil))
			}
			return err
		})
		if files, _ := os.ReadDir("out/clips"); err != nil || len(files) != count {
			t.Fatalf("%d files of %d: %v", len(files), count, err)
		}
	}
}
