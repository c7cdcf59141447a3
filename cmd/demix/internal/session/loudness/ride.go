package loudness

import "math"

const (
	// A talker's level is followed over rideSteps on each side: more than a phrase, so that stress survives.
	rideSteps = 25

	// mostRideDB bounds the correction, since the room and the others' leakage rise with a faint voice.
	mostRideDB = 12

	// A word or two says little of where someone sits. This many steps of speech earn half of the correction.
	doubtSteps = 1.5

	// duckDB lowers a stem while only others speak. It then holds their leakage, which would colour the mix.
	duckDB = 12

	// mostHushDB bounds how far noise outside the turns is lowered.
	mostHushDB = 18

	// fadeDB is the most that a gain changes in a step.
	fadeDB = 6
)

// ride returns the gain in dB, for each step of speech, that brings the speech around it to its usual loudness.
func ride(powers []float64, speech []bool, usual float64) []float64 {
	voiced := make([]bool, len(powers)) // Without the pauses within turns.
	for i, power := range powers {
		if speech[i] {
			mean, _ := meanAround(i, powers, speech)
			voiced[i] = power > relativeGate*mean
		}
	}
	gains := make([]float64, len(powers))
	for i := range powers {
		if !speech[i] {
			continue
		}
		if mean, weight := meanAround(i, powers, voiced); weight > 0 {
			gains[i] = max(-mostRideDB, min(mostRideDB, usual-toLUFS(mean))) * weight / (weight + doubtSteps)
		}
	}
	return gains
}

// meanAround weighs the steps that count by a triangle, and also returns their whole weight.
func meanAround(step int, powers []float64, counts []bool) (mean, weight float64) {
	for i := max(0, step-rideSteps+1); i < min(len(powers), step+rideSteps); i++ {
		if counts[i] {
			w := 1 - math.Abs(float64(i-step))/rideSteps
			mean, weight = mean+w*powers[i], weight+w
		}
	}
	return mean / weight, weight
}

// fade turns each jump in the gains into a slope on its lower side, which is outside the turn.
func fade(gains []float64) {
	for i := 1; i < len(gains); i++ {
		gains[i] = max(gains[i], gains[i-1]-fadeDB)
	}
	for i := len(gains) - 2; i >= 0; i-- {
		gains[i] = max(gains[i], gains[i+1]-fadeDB)
	}
}
