package flacfile

import (
	"bytes"
	"io"
	"log"
	"sync"
)

// muteLibraryLog drops the request for test files that the library (v1.0.14) sends to the standard
// logger for every frame at 24 or 176.4 kHz. All other lines still pass.
var muteLibraryLog = sync.OnceFunc(func() { log.SetOutput(logFilter{log.Writer()}) })

type logFilter struct{ io.Writer }

func (f logFilter) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("The flac library test cases")) {
		return len(line), nil
	}
	return f.Writer.Write(line)
}
