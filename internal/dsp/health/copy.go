package health

// rounding is what inverting 16-bit samples may leave: two of their steps, with full scale at 1.
const rounding = 0x1p-14

// signs holds the ways in which one channel is a copy of another.
type signs uint8

const (
	upright signs = 1 << iota
	inverted
)

// matchingSigns stops at the first sample that rules out both, which is nearly always the first.
func matchingSigns(a, b []float32) signs {
	matching := upright | inverted
	for i, x := range a {
		if x != b[i] {
			matching &^= upright
		}
		if sum := x + b[i]; sum > rounding || sum < -rounding {
			matching &^= inverted
		}
		if matching == 0 {
			break
		}
	}
	return matching
}

// proves reports whether a match means a copy, in audio with the given peak. Any two faint channels
// cancel to within rounding.
func (s signs) proves(peak float32) bool { return s&upright != 0 || s != 0 && peak > 50*rounding }
