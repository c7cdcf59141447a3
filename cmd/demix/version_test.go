package main

import (
	"strings"
	"testing"
)

// packaging/dist.sh names its files after the third word.
func TestVersionHasTheReleaseAsItsThirdWord(t *testing.T) {
	if words := strings.Fields(demix(t, "--version").succeeds(t).stdout); len(words) < 3 || words[2] != release {
		t.Errorf("got %q, want %s third", words, release)
	}
}
