//go:build cgo

package main

import "testing"

func TestAPanicBecomesAnError(t *testing.T) {
	const internal = -5 // A test cannot see the header.
	if got := guard(func() (int64, error) { panic("fault") }); got != internal {
		t.Errorf("got %d, want %d", got, internal)
	}
}
