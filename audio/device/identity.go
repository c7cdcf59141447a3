package device

import (
	"errors"
	"regexp"
	"slices"
	"sync"
)

// numbers matches what changes in a device's name when it is plugged in again: ALSA's card number,
// Windows's "2- ", and a count at the end, as a sound server adds.
var numbers = regexp.MustCompile(`\(hw:\d+|\b\d+- |\.?\d+$`)

var errAway = errors.New("the device is away")

// An identity finds a device again after an outage. It may then have another number, but a device
// that was there beside it is never taken for it, however alike they are.
type identity struct {
	first entry

	mutex sync.Mutex
	twins []string // The names of other devices that differ only in their number.
}

// alike lists the devices with the same name but for its number, without the known twins and one more.
func (id *identity) alike(except string) []entry {
	id.mutex.Lock()
	twins := id.twins
	id.mutex.Unlock()
	bare := numbers.ReplaceAllString(id.first.Name, "")
	entries, _ := id.first.host.list(func(name string) bool { // A host that fails has no devices.
		return name != except && numbers.ReplaceAllString(name, "") == bare && !slices.Contains(twins, name)
	})
	return entries
}

// exclude notes devices that were seen while this one was running.
func (id *identity) exclude(others []entry) {
	id.mutex.Lock()
	defer id.mutex.Unlock()
	for _, other := range others {
		id.twins = append(id.twins, other.Name)
	}
}

// find returns the device, if it is there.
func (id *identity) find(d direction) (entry, error) {
	candidates := slices.DeleteFunc(id.alike(""), func(e entry) bool {
		return d.channels(e.Info) == 0 || e.hardware != id.first.hardware
	})
	if i := slices.IndexFunc(candidates, func(e entry) bool { return e.Name == id.first.Name }); i >= 0 {
		return candidates[i], nil
	}
	if len(candidates) != 1 {
		return entry{}, errAway
	}
	return candidates[0], nil
}
