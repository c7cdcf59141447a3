package process

import (
	"strconv"
	"strings"
)

// Descriptor returns the number of the open file that a path such as /dev/fd/3 stands for, if it does.
func Descriptor(path string) (number int, ok bool) {
	switch path {
	case "/dev/stdout":
		return 1, true
	case "/dev/stderr":
		return 2, true
	}
	for _, folder := range []string{"/dev/fd/", "/proc/self/fd/"} {
		if name, inFolder := strings.CutPrefix(path, folder); inFolder {
			number, err := strconv.Atoi(name)
			return number, err == nil
		}
	}
	return 0, false
}
