//go:build portaudio && cgo && linux

package device

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jfreymuth/pulse/proto"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// virtualPeriods is how many periods the server holds of a virtual microphone's audio.
const virtualPeriods = 4

// A virtualMic is the host of one output: a null sink, whose monitor a remapped source offers as a
// microphone. Both servers have those two modules, and programs that hide monitors list such a source.
type virtualMic struct {
	name string
	rate int
}

func virtualHost(name string, rate int) (_ host, remove func(), _ error) {
	v := virtualMic{name, rate}
	return v, func() {
		if c, err := dialPulse(func(any) {}); err == nil { // Or the modules went with the server.
			v.remove(c)
			c.close()
		}
	}, nil
}

// sink is also the mark by which the modules are known as this microphone's.
func (v virtualMic) sink() string { return v.name + ".demix-feed" }

func (v virtualMic) list(func(string) bool) ([]entry, error) {
	c, err := dialPulse(func(any) {})
	if err != nil {
		return nil, absent{fmt.Errorf("a virtual microphone needs PulseAudio or PipeWire to be running: %w", err)}
	}
	c.close()
	return []entry{{host: v, Info: Info{Name: v.name, Outputs: 1, Rate: v.rate}}}, nil
}

func (v virtualMic) open(entry, direction) (port, error) {
	p := &virtualPort{virtualMic: v, wake: make(chan struct{}, 1)}
	p.ended, p.end = context.WithCancel(context.Background())
	var err error
	if p.client, err = dialPulse(p.receive); err != nil {
		return nil, err
	}
	if err := v.provide(p.client); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// modules returns those of the microphone's that are loaded, the source's first.
func (v virtualMic) modules(c *pulseClient) (found []uint32) {
	var all proto.GetModuleInfoListReply
	_ = c.Request(&proto.GetModuleInfoList{}, &all) // If it fails, so does what follows.
	for _, mark := range []string{"master=" + v.sink() + ".monitor ", "sink_name=" + v.sink() + " "} {
		for _, module := range all {
			if strings.HasPrefix(module.ModuleArgs, mark) {
				found = append(found, module.ModuleIndex)
			}
		}
	}
	return found
}

func (v virtualMic) remove(c *pulseClient) {
	for _, module := range v.modules(c) {
		_ = c.Request(&proto.UnloadModule{ModuleIndex: module}, nil) // The next run takes over what stays.
	}
}

// provide loads the modules. Those that a killed run left stay, so that programs which record it go on.
func (v virtualMic) provide(c *pulseClient) error {
	var sink proto.GetSinkInfoReply
	var streams proto.GetSinkInputInfoListReply
	hasSink := func() bool {
		return c.Request(&proto.GetSinkInfo{SinkIndex: proto.Undefined, SinkName: v.sink()}, &sink) == nil
	}
	hasSource := func() bool {
		return c.Request(&proto.GetSourceInfo{SourceIndex: proto.Undefined, SourceName: v.name}, &proto.GetSourceInfoReply{}) == nil
	}
	switch left := len(v.modules(c)); {
	case hasSink() && c.Request(&proto.GetSinkInputInfoList{}, &streams) == nil && slices.ContainsFunc(streams, func(s *proto.GetSinkInputInfoReply) bool {
		return s.SinkIndex == sink.SinkIndex && s.Properties["media.name"].String() == v.sink()
	}):
		return errBusy
	case left == 2:
		return nil
	case hasSource():
		return errors.New("the sound server has a source of that name already: choose another")
	}
	v.remove(c)
	for _, module := range []struct {
		proto.LoadModule
		ready func() bool // PipeWire answers before it has the device.
	}{
		{proto.LoadModule{Name: "module-null-sink", Args: fmt.Sprintf("sink_name=%[1]s rate=%[2]d channels=1 channel_map=mono format=float32le "+
			"norewinds=1 sink_properties=device.description=%[1]s", v.sink(), v.rate)}, hasSink},
		{proto.LoadModule{Name: "module-remap-source", Args: fmt.Sprintf("master=%[1]s.monitor source_name=%[2]s rate=%[3]d channels=1 channel_map=mono "+
			"source_properties=device.description=%[2]s", v.sink(), v.name, v.rate)}, hasSource},
	} {
		if err := c.Request(&module.LoadModule, &proto.LoadModuleReply{}); err != nil {
			v.remove(c)
			return fmt.Errorf("the sound server refuses %s: %w", module.Name, err)
		}
		for limit := time.Now().Add(requestLimit); !module.ready() && time.Now().Before(limit); {
			time.Sleep(trialPoll)
		}
	}
	return nil
}

// A virtualPort plays into a virtualMic's sink, and never moves to another.
type virtualPort struct {
	virtualMic
	client *pulseClient
	stream uint32
	buffer audio.Block

	ended    context.Context
	end      context.CancelFunc
	wanted   atomic.Int64 // Bytes that the server has asked for.
	underran atomic.Bool
	wake     chan struct{}
}

func (p *virtualPort) accepts(channels, rate int) bool { return channels == 1 && rate == p.rate }

func (p *virtualPort) prepare(_, rate, period int) (int, error) {
	bytes := uint32(period * pcm.Size(audio.Float32))
	var reply proto.CreatePlaybackStreamReply
	err := p.client.Request(&proto.CreatePlaybackStream{
		SampleSpec: proto.SampleSpec{Format: proto.FormatFloat32LE, Channels: 1, Rate: uint32(rate)},
		ChannelMap: proto.ChannelMap{proto.ChannelMono}, ChannelVolumes: proto.ChannelVolumes{uint32(proto.VolumeNorm)}, VolumeSet: true, MutedSet: true,
		SinkIndex: proto.Undefined, SinkName: p.sink(), NoMove: true, AdjustLatency: true,
		BufferMaxLength: proto.Undefined, BufferPrebufferLength: proto.Undefined, BufferTargetLength: virtualPeriods * bytes, BufferMinimumRequest: bytes,
		Properties: proto.PropList{"media.name": proto.PropListString(p.sink())},
	}, &reply)
	if err != nil {
		return 0, err
	}
	p.stream, p.buffer = reply.StreamIndex, audio.NewBlock(1, period)
	p.wanted.Add(int64(reply.Missing))
	return period, nil
}

func (p *virtualPort) run(ctx context.Context, move callback) {
	bytes := make([]byte, p.buffer.Frames()*pcm.Size(audio.Float32))
	for {
		for ; p.wanted.Load() > 0; p.wanted.Add(-int64(len(bytes))) {
			move(p.buffer, p.underran.Swap(false))
			if pcm.Encode(bytes, p.buffer, audio.Float32); p.client.Send(p.stream, bytes) != nil {
				return
			}
		}
		select {
		case <-p.wake:
		case <-ctx.Done():
			return
		case <-p.ended.Done():
			return
		}
	}
}

func (p *virtualPort) receive(message any) {
	switch m := message.(type) {
	case *proto.PlaybackStreamKilled, *proto.PlaybackStreamMoved, *proto.ConnectionClosed:
		p.end()
	case *proto.Underflow:
		p.underran.Store(true)
	case *proto.Request:
		p.wanted.Add(int64(m.Length))
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

func (p *virtualPort) close() {
	p.end()
	p.client.close()
}
