//go:build portaudio && cgo && linux

package device

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jfreymuth/pulse/proto"

	"github.com/demix-audio/demix/audio"
)

const (
	// requestLimit bounds the wait for each of the server's answers.
	requestLimit = 2 * time.Second

	// A trial stream shows which source an ALSA device leads to. If the device does its own routing, the
	// server sees another count of channels than this odd one, and the device is used as it is.
	trialChannels = 5
	trialLength   = 100 * time.Millisecond // Of audio, by when the server must know the stream.
	trialPoll     = 5 * time.Millisecond

	cookieBytes = 256
)

// pulse is the host for the sources of PulseAudio, and of PipeWire through its Pulse server.
type pulse struct{}

// A pulseClient is one connection to the server.
type pulseClient struct {
	proto.Client
	socket net.Conn
}

// pulseSockets returns where a server on this machine may listen.
func pulseSockets() (paths []string) {
	addresses, named := os.LookupEnv("PULSE_SERVER")
	if !named {
		folder := cmp.Or(os.Getenv("PULSE_RUNTIME_PATH"), filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "pulse"))
		return []string{filepath.Join(folder, "native"), "/run/pulse/native"}
	}
	for address := range strings.FieldsSeq(addresses) {
		paths = append(paths, strings.TrimPrefix(address, "unix:"))
	}
	return paths
}

// dialPulse connects, and hands the server's messages to listen. proto.Connect would leave that unset
// at first, and panic if the server ended just then.
func dialPulse(listen func(message any)) (*pulseClient, error) {
	c, err := new(pulseClient), errAway
	for _, path := range pulseSockets() {
		if c.socket, err = net.Dial("unix", path); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	c.Callback = listen
	c.SetTimeout(requestLimit)
	c.Open(c.socket)

	home, _ := os.UserConfigDir()
	cookie, _ := os.ReadFile(cmp.Or(os.Getenv("PULSE_COOKIE"), filepath.Join(home, "pulse", "cookie")))
	cookie = append(cookie, make([]byte, cookieBytes)...)[:cookieBytes] // PipeWire takes any.
	var auth proto.AuthReply
	if err = c.Request(&proto.Auth{Version: c.Version(), Cookie: cookie}, &auth); err == nil {
		c.SetVersion(auth.Version)
		name := proto.PropList{"application.name": proto.PropListString("demix")}
		err = c.Request(&proto.SetClientName{Props: name}, &proto.SetClientNameReply{})
	}
	if err != nil {
		c.close()
		return nil, fmt.Errorf("the sound server does not answer: %w", err)
	}
	return c, nil
}

func (c *pulseClient) close() { _ = c.socket.Close() }

func (h pulse) entry(source *proto.GetSourceInfoReply) entry {
	return entry{host: h, Info: Info{Name: source.SourceName, Host: "PulseAudio", Inputs: len(source.ChannelMap), Rate: int(source.Rate)}}
}

func (h pulse) list(wanted func(string) bool) (entries []entry, _ error) {
	c, err := dialPulse(func(any) {})
	if err != nil {
		return nil, nil // Many machines have no server.
	}
	defer c.close()
	var sources proto.GetSourceInfoListReply
	if err := c.Request(&proto.GetSourceInfoList{}, &sources); err != nil {
		return nil, fmt.Errorf("the sound server lists no sources: %w", err)
	}
	for _, source := range sources {
		if wanted(source.SourceName) {
			entries = append(entries, h.entry(source))
		}
	}
	return entries, nil
}

// behind records from the input for a moment, and looks for that stream on the server.
func (h pulse) behind(ctx context.Context, input entry) (entry, bool) {
	c, err := dialPulse(func(any) {})
	if err != nil {
		return entry{}, false
	}
	defer c.close()
	before := c.ownStreams()
	p, err := input.host.open(input, capture)
	if err != nil {
		return entry{}, false
	}
	defer p.close()
	if _, err := p.prepare(trialChannels, preferredRate, frames(DefaultBuffer, preferredRate)); err != nil {
		return entry{}, false
	}
	running, stop := context.WithCancel(ctx)
	ended := make(chan struct{})
	var heard atomic.Int64
	go func() {
		defer close(ended)
		defer stop()
		p.run(running, func(buffer audio.Block, _ bool) { heard.Add(int64(buffer.Frames())) })
	}()
	defer func() { stop(); <-ended }()

	for ; running.Err() == nil && heard.Load() < int64(frames(trialLength, preferredRate)); time.Sleep(trialPoll) {
		for _, stream := range c.ownStreams() {
			old := slices.ContainsFunc(before, func(s *proto.GetSourceOutputInfoReply) bool { return s.SourceOutpuIndex == stream.SourceOutpuIndex })
			var source proto.GetSourceInfoReply
			if !old && stream.Channels == trialChannels && stream.SourceIndex != proto.Undefined &&
				c.Request(&proto.GetSourceInfo{SourceIndex: stream.SourceIndex}, &source) == nil {
				return h.entry(&source), true
			}
		}
	}
	return entry{}, false
}

// ownStreams returns the recording streams of this process.
func (c *pulseClient) ownStreams() (own []*proto.GetSourceOutputInfoReply) {
	var streams proto.GetSourceOutputInfoListReply
	if c.Request(&proto.GetSourceOutputInfoList{}, &streams) != nil {
		return nil
	}
	for _, stream := range streams {
		var client proto.GetClientInfoReply
		if c.Request(&proto.GetClientInfo{ClientIndex: stream.ClientIndex}, &client) == nil &&
			client.Properties["application.process.id"].String() == strconv.Itoa(os.Getpid()) {
			own = append(own, stream)
		}
	}
	return own
}
