// Package job holds what the command and the bindings both decide around a stream.Separator: its engine,
// which channels are its microphones, and what its people are called. Messages name the command's flags.
package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/stream/engine"
)

// DefaultEngine is the name of the one for people.
const DefaultEngine = "fca"

// Engines holds each by the name that users give.
var Engines = map[string]engine.Engine{"fca": fca.Engine, "iva": iva.Engine, "fastica": ica.FastICA}

// Engine returns the one of a name.
func Engine(name string) (engine.Engine, error) {
	if chosen, known := Engines[name]; known {
		return chosen, nil
	}
	return nil, fmt.Errorf("there is no engine %q: choose %s", name, strings.Join(slices.Sorted(maps.Keys(Engines)), " or "))
}
