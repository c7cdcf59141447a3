package fca

// advice is what the processor tells the trainer after each step.
type advice struct {
	outlook outlook
	pins    [mostTalkers]int // For each output of the linear filter: the microphone that it should sound like, or -1.
}

// pinBits holds one more than a microphone's number.
const pinBits = 5

// pack returns the advice as an engine.Step's note.
func (a advice) pack() int64 {
	note := int64(a.outlook)
	for _, pin := range a.pins {
		note = note<<pinBits | int64(pin+1)
	}
	return note
}

func unpackAdvice(note int64) (a advice) {
	for k := len(a.pins) - 1; k >= 0; k-- {
		a.pins[k], note = int(note&(1<<pinBits-1))-1, note>>pinBits
	}
	a.outlook = outlook(note)
	return a
}
