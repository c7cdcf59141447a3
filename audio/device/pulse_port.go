//go:build portaudio && cgo && linux

package device

import (
	"context"
	"sync/atomic"

	"github.com/jfreymuth/pulse/proto"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// maxServerRate is the highest rate that every server converts to.
const maxServerRate = 384000

// A pulsePort records one source, with the source's own map of channels so that none is mixed or
// moved. The stream ends with its source.
type pulsePort struct {
	client *pulseClient
	source proto.GetSourceInfoReply
	stream uint32

	ended context.Context
	end   context.CancelFunc
	move  atomic.Pointer[callback] // Setting it hands the fields below to the client's goroutine.

	buffer audio.Block
	bytes  []byte // The part of a period that has arrived. Packets can end anywhere.
}

func (pulse) open(e entry, _ direction) (port, error) {
	p := new(pulsePort)
	p.ended, p.end = context.WithCancel(context.Background())
	var err error
	if p.client, err = dialPulse(p.receive); err != nil {
		return nil, err
	}
	if err := p.client.Request(&proto.GetSourceInfo{SourceIndex: proto.Undefined, SourceName: e.Name}, &p.source); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *pulsePort) accepts(channels, rate int) bool {
	return channels == len(p.source.ChannelMap) && rate <= maxServerRate
}

func (p *pulsePort) prepare(channels, rate, period int) (int, error) {
	p.buffer, p.bytes = audio.NewBlock(channels, period), make([]byte, 0, channels*period*pcm.Size(audio.Float32))
	var reply proto.CreateRecordStreamReply
	err := p.client.Request(&proto.CreateRecordStream{
		SampleSpec: proto.SampleSpec{Format: proto.FormatFloat32LE, Channels: byte(channels), Rate: uint32(rate)},
		ChannelMap: p.source.ChannelMap, ChannelVolumes: make(proto.ChannelVolumes, channels), // Unused, since VolumeSet is false.
		SourceIndex: p.source.SourceIndex, DirectOnInputIndex: proto.Undefined, NoMove: true, Corked: true,
		BufferMaxLength: proto.Undefined, BufferFragSize: uint32(cap(p.bytes)), AdjustLatency: true,
		Properties: proto.PropList{"media.name": proto.PropListString("Microphones")},
	}, &reply)
	if err != nil {
		return 0, err
	}
	if reply.SourceIndex != p.source.SourceIndex {
		return 0, errAway // The server put another source in its place.
	}
	p.stream = reply.StreamIndex
	return period, nil
}

func (p *pulsePort) run(ctx context.Context, move callback) {
	p.move.Store(&move)
	if p.client.Request(&proto.CorkRecordStream{StreamIndex: p.stream}, nil) == nil {
		select {
		case <-ctx.Done():
		case <-p.ended.Done():
		}
	}
}

func (p *pulsePort) receive(message any) {
	switch m := message.(type) {
	case *proto.RecordStreamKilled, *proto.RecordStreamMoved, *proto.ConnectionClosed:
		p.end()
	case *proto.DataPacket:
		move := p.move.Load()
		for data := m.Data; len(data) > 0 && move != nil && p.ended.Err() == nil; {
			n := min(len(data), cap(p.bytes)-len(p.bytes))
			p.bytes, data = append(p.bytes, data[:n]...), data[n:]
			if len(p.bytes) == cap(p.bytes) {
				pcm.Decode(p.buffer, p.bytes, audio.Float32)
				(*move)(p.buffer, false)
				p.bytes = p.bytes[:0]
			}
		}
	}
}

func (p *pulsePort) close() {
	p.end()
	p.client.close()
}
