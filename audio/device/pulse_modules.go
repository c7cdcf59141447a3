//go:build portaudio && cgo && linux

package device

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jfreymuth/pulse/proto"
)

// A module is one of those that make up a virtualMic.
type module struct {
	name     string
	args     string // The first tells it from any other.
	optional string // Further arguments, which not every server knows.
	ready    func(*pulseClient) bool
}

// modules returns them in the order of loading.
func (v virtualMic) modules() []module {
	// PulseAudio ranks modems under all other sinks, and the older of two first. PipeWire goes by priority,
	// which is 0 or -1 for a sink that has none.
	sink := func(name string, priority int) module {
		return module{
			name: "module-null-sink",
			args: fmt.Sprintf(`sink_name=%[1]s rate=%[2]d channels=1 channel_map=mono format=float32le `+
				`sink_properties="device.description=%[1]s device.class=modem priority.session=%[3]d"`, name, v.rate, priority),
			optional: "norewinds=1", // Or PulseAudio would replace audio that the monitor has delivered.
			ready:    func(c *pulseClient) bool { return c.sink(name) != nil },
		}
	}
	return []module{sink(v.dummy(), -10), sink(v.sink(), -20), {
		name: "module-remap-source",
		args: fmt.Sprintf("master=%[1]s.monitor source_name=%[2]s rate=%[3]d channels=1 channel_map=mono "+
			"source_properties=device.description=%[2]s", v.sink(), v.name, v.rate),
		ready: func(c *pulseClient) bool { return c.source(v.name) != nil },
	}}
}

// provide loads the modules. Those that an earlier run left stay, so that programs which record it go on.
func (v virtualMic) provide(c *pulseClient) error {
	modules := v.modules()
	switch sink := c.sink(v.sink()); {
	case sink != nil && v.fed(c, sink):
		return errBusy
	case c.source(v.name) != nil && modules[len(modules)-1].loaded(c) == nil:
		return errors.New("the sound server has a source of that name already: choose another")
	case sink != nil && int(sink.Rate) != v.rate && !v.recorded(c):
		v.remove(c)
	}
	for _, m := range modules {
		if m.loaded(c) != nil {
			continue
		}
		if err := m.load(c); err != nil {
			v.remove(c)
			return err
		}
	}
	return nil
}

// fed reports whether another run plays into the sink.
func (v virtualMic) fed(c *pulseClient, sink *proto.GetSinkInfoReply) bool {
	var streams proto.GetSinkInputInfoListReply
	return c.Request(&proto.GetSinkInputInfoList{}, &streams) == nil && slices.ContainsFunc(streams, func(s *proto.GetSinkInputInfoReply) bool {
		return s.SinkIndex == sink.SinkIndex && s.Properties["media.name"].String() == v.sink()
	})
}

// recorded reports whether any program records the source.
func (v virtualMic) recorded(c *pulseClient) bool {
	var streams proto.GetSourceOutputInfoListReply
	source := c.source(v.name)
	return source != nil && c.Request(&proto.GetSourceOutputInfoList{}, &streams) == nil &&
		slices.ContainsFunc(streams, func(s *proto.GetSourceOutputInfoReply) bool { return s.SourceIndex == source.SourceIndex })
}

func (v virtualMic) remove(c *pulseClient) {
	for _, m := range slices.Backward(v.modules()) {
		for _, index := range m.loaded(c) {
			if c.Request(&proto.UnloadModule{ModuleIndex: index}, nil) == nil { // The next run takes over what stays.
				m.await(c, false)
			}
		}
	}
}

// loaded returns the server's numbers for the module.
func (m module) loaded(c *pulseClient) (found []uint32) {
	var all proto.GetModuleInfoListReply
	_ = c.Request(&proto.GetModuleInfoList{}, &all) // If it fails, so does what follows.
	mark, _, _ := strings.Cut(m.args, " ")
	for _, other := range all {
		if strings.HasPrefix(other.ModuleArgs, mark+" ") {
			found = append(found, other.ModuleIndex)
		}
	}
	return found
}

func (m module) load(c *pulseClient) error {
	err := c.Request(&proto.LoadModule{Name: m.name, Args: m.args + " " + m.optional}, &proto.LoadModuleReply{})
	if _, refused := errors.AsType[proto.Error](err); refused && m.optional != "" {
		err = c.Request(&proto.LoadModule{Name: m.name, Args: m.args}, &proto.LoadModuleReply{})
	}
	if err != nil {
		return fmt.Errorf("the sound server refuses %s: %w", m.name, err)
	}
	m.await(c, true)
	return nil
}

// await waits for the module's device to come or go. PipeWire answers before that has happened.
func (m module) await(c *pulseClient, present bool) {
	for limit := time.Now().Add(requestLimit); m.ready(c) != present && time.Now().Before(limit); {
		time.Sleep(trialPoll)
	}
}

// sink returns nil if there is none of that name.
func (c *pulseClient) sink(name string) *proto.GetSinkInfoReply {
	sink := new(proto.GetSinkInfoReply)
	if c.Request(&proto.GetSinkInfo{SinkIndex: proto.Undefined, SinkName: name}, sink) != nil {
		return nil
	}
	return sink
}

// source returns nil if there is none of that name.
func (c *pulseClient) source(name string) *proto.GetSourceInfoReply {
	source := new(proto.GetSourceInfoReply)
	if c.Request(&proto.GetSourceInfo{SourceIndex: proto.Undefined, SourceName: name}, source) != nil {
		return nil
	}
	return source
}
