//go:build portaudio && cgo && linux

package device

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/jfreymuth/pulse/proto"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// virtualPeriods is how many periods the server holds of a virtual microphone's audio.
const virtualPeriods = 4

// A virtualMic is the host of one output: a null sink, whose monitor a remapped source offers as a
// microphone. Both servers have those two modules, and programs that hide monitors list such a source.
//
// A server that loses its last speaker plays to whichever sink is left. So a second null sink, which
// nothing records, ranks just above the first.
type virtualMic struct {
	name string
	rate int
}

func virtualHost(name string, rate int) (_ host, remove func(), _ error) {
	v := virtualMic{name, rate}
	return v, func() {
		c, err := dialPulse(func(any) {})
		if err != nil {
			return // The modules went with the server.
		}
		defer c.close()
		if !v.recorded(c) { // The server would move its recorders to a real microphone, for good.
			v.remove(c)
		}
	}, nil
}

// The names of the sinks are also the marks by which the modules are known as this microphone's.
func (v virtualMic) sink() string  { return v.name + ".demix-feed" }
func (v virtualMic) dummy() string { return v.name + ".demix-dummy" }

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
			pcm.Encode(bytes, p.buffer, audio.Float32)
			if p.client.Send(p.stream, bytes) != nil {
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
