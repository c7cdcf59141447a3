package fca

import "sync/atomic"

// advice is what the processor tells the trainer after each step.
type advice struct {
	outlook outlook
	frugal  bool             // The job is a voice assistant's, on a small board. Once set, it stays so.
	pins    [mostTalkers]int // For each output of the linear filter: the microphone that it should sound like, or -1.
}

// pinBits holds one more than a microphone's number.
const pinBits = 5

// An adviceRing keeps each step's advice until the trainer has had that step, so that the tracks do not
// depend on its speed. A live trainer that is further behind gets newer advice.
type adviceRing struct {
	packed [4]atomic.Uint64
	steps  int64
}

// put ends the processor's next step.
func (r *adviceRing) put(a advice) {
	packed := uint64(a.outlook) << 1
	if a.frugal {
		packed |= 1
	}
	for _, pin := range a.pins {
		packed = packed<<pinBits | uint64(pin+1)
	}
	r.packed[r.steps%int64(len(r.packed))].Store(packed)
	r.steps++
}

func (r *adviceRing) get(step int64) (a advice) {
	packed := r.packed[step%int64(len(r.packed))].Load()
	for k := len(a.pins) - 1; k >= 0; k-- {
		a.pins[k], packed = int(packed&(1<<pinBits-1))-1, packed>>pinBits
	}
	a.outlook, a.frugal = outlook(packed>>1), packed&1 != 0
	return a
}
