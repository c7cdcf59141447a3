//go:build !unix && !windows

package scratch

import (
	"errors"
	"os"
)

// WebAssembly has no way to be sure that a file goes with its process.
func create(path string) (*os.File, error) {
	return nil, &os.PathError{Op: "create", Path: path, Err: errors.ErrUnsupported}
}

// Room returns 0, since there is none for temporary files.
func Room() int64 { return 0 }
