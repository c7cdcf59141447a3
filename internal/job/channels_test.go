package job

import (
	"slices"
	"testing"
)

func TestReferencesFollowTheMicrophones(t *testing.T) {
	for _, c := range []struct {
		channels, references string
		want                 []int // Nil for an error.
		mics                 int
	}{
		{"", "", []int{0, 1, 2, 3}, 4},
		{"", "2", []int{0, 2, 3, 1}, 3},
		{"4,1", "2-3", []int{3, 0, 1, 2}, 2},
		{"1-3", "1", []int{1, 2, 0}, 2},
		{"2", "2", nil, 0},
		{"5", "", nil, 0},
		{"", "5", nil, 0},
	} {
		if got, mics, err := PickChannels(c.channels, c.references, 4); !slices.Equal(got, c.want) || mics != c.mics || (err == nil) != (c.want != nil) {
			t.Errorf("%+v: got %v, %d and %v", c, got, mics, err)
		}
	}
}

func TestListsAreWrittenAsTheFlagsTakeThem(t *testing.T) {
	if got := ChannelList([]int{0, 2, 3, 4, 6, 7, 9}); got != "1,3-5,7-8,10" {
		t.Errorf("got %q", got)
	}
}
