package conduit

import "testing"

func TestAMailboxGivesWholeValuesInOrderAndEndsOnTheLast(t *testing.T) {
	const last = 20000
	m := NewMailbox(func() [2]int { return [2]int{} })
	go func() {
		for i := 1; i <= last; i++ {
			*m.Draft() = [2]int{i, -i}
			m.Post()
		}
	}()
	for seen := 0; seen < last; {
		v, fresh := m.Fetch()
		if v[0] != -v[1] || v[0] < seen || fresh != (v[0] > seen) {
			t.Fatalf("after %d came %v, fresh: %v", seen, *v, fresh)
		}
		seen = v[0]
	}
}
