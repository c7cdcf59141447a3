package iva

// A trial decides when a model that counts talkers has one row more than it has found. A spare row
// costs the others some quality, so after the first trial it returns only briefly, each time that the
// model's age doubles.
type trial struct {
	end  float64 // The age at which it ends.
	goal int     // The number of talkers that would make it a success, or zero between trials.
}

func newTrial() trial { return trial{end: trialSeconds} }

// rows returns how many rows the model should have, with some seconds of sound held in memory.
func (t *trial) rows(age, held float64, talkers int) int {
	switch {
	case talkers > 2 && held < secondsPerTalker*float64(talkers):
		t.goal = talkers // The next trial starts when there is enough.
		return talkers
	case talkers == t.goal:
		t.end = max(t.end, age+nextTrialSeconds)
	case t.goal == 0 && age > 2*t.end:
		t.end = age + updateInterval(age)/2 // For one update.
	}
	t.goal = 0
	if age < t.end {
		t.goal = talkers + 1
	}
	return max(talkers, t.goal)
}
