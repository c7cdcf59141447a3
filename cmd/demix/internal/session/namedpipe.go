package session

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/demix-audio/demix/internal/system/process"
)

// readerPause is the time between looks for the reader of a named pipe.
const readerPause = 50 * time.Millisecond

// A namedPipe writes to whoever reads it, and when they leave, waits for the next.
type namedPipe struct {
	path string

	mutex  sync.Mutex
	file   *os.File // Nil until there has been a reader.
	closed bool
}

// connect opens the pipe afresh, and returns nil while there is no reader. It keeps the last file open until
// then, since a reader who arrived just as that was closed would take it for the end.
func (p *namedPipe) connect() (*os.File, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed {
		return nil, os.ErrClosed
	}
	file, err := os.OpenFile(p.path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ENXIO) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	_ = p.file.Close() // Nothing is buffered, and a nil file only says so.
	p.file = file
	return file, nil
}

func (p *namedPipe) Write(line []byte) (int, error) {
	for file := p.file; ; {
		if file != nil {
			if n, err := file.Write(line); !process.IsClosedPipe(err) {
				return n, err
			}
			p.discardUnread()
		}
		time.Sleep(readerPause)
		var err error
		if file, err = p.connect(); err != nil && !errors.Is(err, fs.ErrNotExist) { // A reader that restarts may make the pipe anew.
			return 0, err
		}
	}
}

// discardUnread empties the pipe of what the last reader left, which may start within a line.
func (p *namedPipe) discardUnread() {
	const largestPipe = 1 << 20
	if fd, err := syscall.Open(p.path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		_, _ = syscall.Read(fd, make([]byte, largestPipe)) // It fails if there is nothing.
		_ = syscall.Close(fd)
	}
}

func (p *namedPipe) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_ = p.file.Close() // As in connect.
	p.closed = true
}
