package output

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// An audio file says in its header that demix wrote it, so a folder of tracks holds nothing else, and a
// killed run's tracks are known too. Other formats have no room for that, and go in a list beside them.
// Either way, a file that was renamed or saved by another program is the user's.
const (
	listName   = ".demix-files.json"
	labelBytes = 1024 // Enough of an audio file to hold its label.
)

// label returns what an audio file's header says, or "" if the file can never be stale.
func label(group, name string) string {
	if group == "" || name == "" {
		return ""
	}
	return "demix " + group + " " + name
}

// A list holds the files that demix wrote in a folder, by name.
type list map[string]listed

type listed struct {
	Group  string `json:"group"`
	SHA256 string `json:"sha256"`
}

// readList takes a list that is missing or damaged for an empty one, by which nothing is deleted.
func readList(dir string) list {
	var l list
	if text, err := os.ReadFile(filepath.Join(dir, listName)); err != nil || json.Unmarshal(text, &l) != nil || l == nil {
		return list{}
	}
	return l
}

// groupOf returns the group of the file at path if demix wrote it under the given name, or else "".
func (l list) groupOf(path, name string) string {
	found := readLabel(path, name)
	if words := strings.SplitN(found, " ", 3); len(words) == 3 && found == label(words[1], name) {
		return words[1]
	}
	if entry, known := l[name]; known && entry.SHA256 == checksum(path) {
		return entry.Group
	}
	return ""
}

func checksum(path string) string {
	sum := sha256.New()
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		_, _ = io.Copy(sum, file) // A part has another sum than the whole.
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// updateList adds the new files to the folder's list, and drops those that are gone. If it fails, a
// later run only leaves more alone.
func (s *Set) updateList() {
	if s.plan.Dir == "" {
		return
	}
	before := readList(s.plan.Dir)
	l := maps.Clone(before)
	maps.DeleteFunc(l, func(name string, _ listed) bool { return !exists(filepath.Join(s.plan.Dir, name)) })
	for _, c := range s.claims {
		if name := s.nameInDir(c.Path); c.state == placed && c.sum != nil && label(c.Group, name) != "" {
			l[name] = listed{c.Group, hex.EncodeToString(c.sum.Sum(nil))}
		}
	}
	if maps.Equal(l, before) {
		return
	}
	path := filepath.Join(s.plan.Dir, listName)
	if len(l) == 0 {
		_ = os.Remove(path)
		return
	}
	_ = Replace(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(l)
	})
}
