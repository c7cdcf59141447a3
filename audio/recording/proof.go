package recording

import "slices"

const (
	// Files are moved only if they share sound for provenShare of the shorter one or for provenSeconds,
	// which no jingle lasts, or if they share most of the sound that one of them has.
	provenShare, provenSeconds = 1.0 / 3, 300

	// A pause of up to this many seconds between two sightings counts as shared.
	sharedPause = 5

	// A file sounds while it is within this many dB of its loud parts.
	soundingDecibels = 15
)

// proves reports whether sightings show that two files are of one occasion, and do not only hold the same jingle.
func (p *pair) proves(seen []sighting) bool {
	if len(seen) == 0 {
		return false
	}
	shared := windowSeconds
	for i, s := range seen[1:] {
		if !jumps(seen[i], s) {
			shared += min(sharedPause, s.t-seen[i].t)
		}
	}
	if shared >= min(provenSeconds, provenShare*min(p.ref.seconds(), p.other.seconds())) {
		return true
	}
	sighted := float64(len(seen)) * windowSeconds
	return len(seen) > examples && 3*sighted >= 2*min(p.ref.levels.soundingSeconds(), p.other.levels.soundingSeconds())
}

// soundingSeconds returns how many whole seconds have sound.
func (l levels) soundingSeconds() (seconds float64) {
	var loud levels
	for second := range slices.Chunk(l, cellsPerSecond) {
		loud = append(loud, uint8(second.quantile(0.8)))
	}
	least := min(loud.quantile(1)-soundingDecibels, loud.quantile(0.1)+soundingDecibels)
	for _, level := range loud {
		if int(level) >= max(least, loud.quantile(1)-2*soundingDecibels) {
			seconds++
		}
	}
	return seconds
}
