package output

import (
	"io/fs"
	"os"
)

// inheritOwner leaves a file to the access rules of its folder.
func inheritOwner(*os.File, fs.FileInfo) {}
