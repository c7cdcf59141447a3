// Package output claims, creates and takes back the files that one run writes.
//
// A run states all of its files in a Plan, and Claim refuses it before anything has changed. The run
// then ends with one of Commit, Keep and Undo. Until Commit, every earlier file stays whole, even if the
// process is killed. WriteAll does all of that for results that are ready in memory.
package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A File is one that a run writes.
type File struct {
	Path string
	Kind Kind // It replaces only a file of the same kind.

	// Group is one word for what the file is part of, such as "tracks". A later run that supersedes the
	// group removes the file, if it lies in the Plan's Dir. A file without a group is never stale.
	Group string

	Optional bool // The run may turn out not to write it. What is at Path then stays, unless it is stale.
	Followed bool // Others read it while it grows, so it has its own name from the start.

	Provisional bool // It is audio, and the run may Rename it.
}

// A Plan is all that one run does to files.
type Plan struct {
	Files  []File
	Inputs []fs.FileInfo // Never replaced or removed, under any name.
	Force  bool          // Lets earlier files be replaced, and stale ones be removed.

	// Live says that what is written cannot be had again. All files are then Followed.
	Live bool

	// A file in Dir or its Subfolders is stale if demix wrote it there, under that name and for a
	// group that this run Supersedes.
	Dir        string
	Subfolders []string
	Supersedes []string

	// Outdates lists groups that are stale too if there is Force, but alone are no reason to ask for it.
	Outdates []string

	// Usual fits the names that would pass for this run's. Those that stay in Dir get a note.
	Usual *regexp.Regexp
}

// Protect adds the files at the paths to Inputs.
func (p *Plan) Protect(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil { // Whoever reads it reports that it is missing.
			p.Inputs = append(p.Inputs, info)
		}
	}
}

// Claim makes the folders, and takes the plan's paths from other runs. If it fails, nothing has changed.
func Claim(plan Plan) (*Set, error) {
	s := &Set{plan: plan}
	if err := s.claimAll(); err != nil {
		return nil, errors.Join(err, s.Undo())
	}
	return s, nil
}

func (s *Set) claimAll() error {
	for _, file := range s.plan.Files {
		if err := s.add(file); err != nil {
			return err
		}
	}
	s.findStale()
	for _, c := range s.claims {
		var err error
		switch planned := c.Kind.holds != nil; {
		case !planned && strings.Contains(s.nameInDir(c.Path), "/"):
			err = c.check()
		case !c.Optional || c.stale:
			err = c.lock()
		}
		if err != nil {
			return err
		}
	}
	if err := s.checkEarlier(); err != nil {
		return err
	}
	for _, c := range s.claims {
		if c.stale && s.plan.Live {
			if err := c.setAside(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Set) add(file File) error {
	if err := s.makeFolder(filepath.Dir(file.Path)); err != nil {
		return fmt.Errorf("%w: choose another folder", err)
	}
	if s.find(file.Path) != nil {
		return fmt.Errorf("%s is named for two outputs: choose another name", file.Path)
	}
	for _, path := range []string{file.Path, file.Path + olderSuffix, file.Path + partialSuffix} {
		if s.isInput(path) {
			return fmt.Errorf("%s is an input, and is never overwritten: choose another place for the output", path)
		}
		if entry, err := os.Lstat(path); err == nil && !entry.Mode().IsRegular() {
			return fmt.Errorf("%s exists and is a link, folder or device: remove it, or choose another place for the output", path)
		}
	}
	s.claims = append(s.claims, &claim{File: file})
	return nil
}

func (s *Set) makeFolder(path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		if err := s.makeFolder(filepath.Dir(path)); err != nil {
			return err
		}
		s.folders = append(s.folders, path)
	}
	return os.MkdirAll(path, 0o777)
}

// find returns the claim on a path, however it is spelt, or nil.
func (s *Set) find(path string) *claim {
	for _, c := range s.claims {
		a, b := filepath.Base(c.Path), filepath.Base(path)
		sameName := a == b || strings.EqualFold(a, b) && sameFile(c.Path, path) // Some file systems ignore case.
		if sameName && sameFile(filepath.Dir(c.Path), filepath.Dir(path)) {
			return c
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (s *Set) isInput(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(s.plan.Inputs, func(input fs.FileInfo) bool { return os.SameFile(input, info) })
}

// findStale claims the stale files, with what a killed run left of others, and lists those that only look stale.
func (s *Set) findStale() {
	if len(s.plan.Supersedes)+len(s.plan.Outdates) == 0 {
		return
	}
	written := readList(s.plan.Dir)
	for _, folder := range append([]string{"."}, s.plan.Subfolders...) {
		entries, _ := os.ReadDir(filepath.Join(s.plan.Dir, folder)) // There may be no such folder.
		for _, entry := range entries {
			found := filepath.Join(s.plan.Dir, folder, entry.Name())
			path := strings.TrimSuffix(strings.TrimSuffix(found, olderSuffix), partialSuffix)
			if !entry.Type().IsRegular() {
				continue
			}
			group := written.groupOf(found, s.nameInDir(path))
			outdated := slices.Contains(s.plan.Outdates, group)
			if outdated && !s.plan.Force {
				s.spared = append(s.spared, found)
				continue
			}
			superseded := outdated || slices.Contains(s.plan.Supersedes, group)
			usual := group == "" && found == path && s.plan.Usual != nil && s.plan.Usual.MatchString(entry.Name())
			if !superseded && !usual || s.isInput(found) {
				continue
			}
			if usual {
				s.foreign = append(s.foreign, path)
				continue
			}
			c := s.find(path)
			if c == nil {
				c = &claim{File: File{Path: path}}
				s.claims = append(s.claims, c)
			}
			c.stale = c.stale || found == path
		}
	}
}

// nameInDir returns path from the plan's Dir, with slashes, or "" if it is not in there.
func (s *Set) nameInDir(path string) string {
	for _, folder := range append([]string{"."}, s.plan.Subfolders...) {
		if s.plan.Dir != "" && sameFile(filepath.Join(s.plan.Dir, folder), filepath.Dir(path)) {
			return filepath.ToSlash(filepath.Join(folder, filepath.Base(path)))
		}
	}
	return ""
}

// checkEarlier refuses to lose files of another kind, or any files without Force.
func (s *Set) checkEarlier() error {
	var replaced, removed, older []string
	for _, c := range s.claims {
		switch planned := c.Kind.holds != nil; {
		case !exists(c.Path):
		case planned && (!c.Optional || !c.stale):
			if err := c.Kind.mayReplace(c.Path); err != nil {
				return err
			}
			replaced = append(replaced, c.Path)
		case c.stale:
			removed = append(removed, c.Path)
		}
		if exists(c.Path + olderSuffix) {
			older = append(older, c.Path+olderSuffix)
		}
	}
	s.replaces = replaced != nil || removed != nil
	if !s.replaces || s.plan.Force {
		return nil
	}
	var effects []string
	if replaced != nil {
		effects = append(effects, "replace "+List(replaced))
	}
	spared := slices.DeleteFunc(s.spared, func(path string) bool { return s.find(path) != nil || s.isInput(path) })
	if all := slices.Concat(removed, spared, older); len(all) > 0 {
		effects = append(effects, "remove "+List(slices.Compact(slices.Sorted(slices.Values(all)))))
	}
	return fmt.Errorf("%s exists: choose another place for the output, or add --force to %s",
		slices.Concat(replaced, removed)[0], strings.Join(effects, ", and to "))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// List puts one path or more in words.
func List(paths []string) string {
	if last := len(paths) - 1; last > 0 {
		return strings.Join(paths[:last], ", ") + " and " + paths[last]
	}
	return paths[0]
}

// Numbered returns a path such as dir/track-1.wav, for an index that counts from 0.
func Numbered(dir, word string, index int) string {
	return filepath.Join(dir, fmt.Sprintf("%s-%d.wav", word, index+1))
}
