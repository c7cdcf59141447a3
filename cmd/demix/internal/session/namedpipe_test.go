//go:build unix

package session

import (
	"bufio"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestANamedPipeKeepsNoPartOfALineForItsNextReader(t *testing.T) {
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p := &namedPipe{path: filepath.Join(t.TempDir(), "pipe")}
	defer p.close()
	open := func() *os.File {
		reader, err := os.OpenFile(p.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		check(nil, err)
		return reader
	}
	check(nil, syscall.Mkfifo(p.path, 0o600))
	first := open()
	check(p.Write([]byte("one\n")))
	check(first.Read(make([]byte, 1)))
	check(nil, first.Close())
	p.discardUnread()

	second := open()
	defer second.Close()
	check(p.Write([]byte("two\n")))
	if line, err := bufio.NewReader(second).ReadString('\n'); line != "two\n" {
		t.Errorf("the next reader got %q, and the error %v", line, err)
	}
}
