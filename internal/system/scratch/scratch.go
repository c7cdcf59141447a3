// Package scratch makes temporary files that not even a killed process leaves behind.
package scratch

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
)

// Create returns an empty file, which is gone once it is closed. For "" the folder is os.TempDir.
func Create(dir string) (*os.File, error) {
	return create(filepath.Join(cmp.Or(dir, os.TempDir()), ".demix-"+rand.Text()))
}

const newFile = os.O_RDWR | os.O_CREATE | os.O_EXCL
