//go:build portaudio && cgo && linux

package device

// #include <alsa/asoundlib.h>
import "C"

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

const (
	// captureRoom is how long the program may stall before the card overruns. It adds no delay.
	captureRoom = 2 * time.Second

	// playbackBuffers is the length of the card's queue, in buffers. All of it is delay.
	playbackBuffers = 3

	// waitMilliseconds bounds a wait for the card, so that the end of a stream is noticed.
	waitMilliseconds = 100
)

// alsaFormats are the ways to store a sample that are used, with the best first.
var alsaFormats = []struct {
	format   C.snd_pcm_format_t
	encoding audio.Encoding
}{
	{C.SND_PCM_FORMAT_FLOAT_LE, audio.Float32},
	{C.SND_PCM_FORMAT_S32_LE, audio.Int32},
	{C.SND_PCM_FORMAT_S24_3LE, audio.Int24},
	{C.SND_PCM_FORMAT_S16_LE, audio.Int16},
}

var errFormat = errors.New("its sample format is not supported")

type alsaPort struct {
	pcm       *C.snd_pcm_t
	hw        *C.snd_pcm_hw_params_t
	direction direction

	encoding     audio.Encoding
	buffer, view audio.Block // One period.
	bytes        []byte
	xrun         bool
}

// openALSA leaves everything that the device takes in hw.
func openALSA(address string, d direction) (*alsaPort, error) {
	p, err := openPCM(address, d, 0)
	if errors.Is(err, errFormat) { // ALSA can convert the samples, while it leaves rate and channels alone.
		return openPCM(fmt.Sprintf("plug:'%s'", address), d, C.SND_PCM_NO_AUTO_RESAMPLE|C.SND_PCM_NO_AUTO_CHANNELS)
	}
	return p, err
}

func openPCM(address string, d direction, mode C.int) (*alsaPort, error) {
	stream := C.snd_pcm_stream_t(C.SND_PCM_STREAM_CAPTURE)
	if d == playback {
		stream = C.SND_PCM_STREAM_PLAYBACK
	}
	var handle *C.snd_pcm_t
	var hw *C.snd_pcm_hw_params_t
	if err := alsaError(withCString(address, func(name *C.char) C.int {
		return C.snd_pcm_open(&handle, name, stream, mode|C.SND_PCM_NONBLOCK)
	})); err != nil {
		return nil, err
	}
	C.snd_pcm_hw_params_malloc(&hw)
	p := &alsaPort{pcm: handle, hw: hw, direction: d}
	if !p.narrow(0, 0) {
		p.close()
		return nil, errFormat
	}
	C.snd_pcm_hw_params_any(p.pcm, p.hw)
	return p, nil
}

// narrow sets hw to interleaved frames in the best format that goes with the channels and the rate,
// unless those are zero, and reports whether the device takes that.
func (p *alsaPort) narrow(channels, rate int) bool {
	if C.snd_pcm_hw_params_any(p.pcm, p.hw) < 0 ||
		C.snd_pcm_hw_params_set_access(p.pcm, p.hw, C.SND_PCM_ACCESS_RW_INTERLEAVED) < 0 ||
		channels != 0 && C.snd_pcm_hw_params_set_channels(p.pcm, p.hw, C.uint(channels)) < 0 ||
		rate != 0 && C.snd_pcm_hw_params_set_rate(p.pcm, p.hw, C.uint(rate), 0) < 0 {
		return false
	}
	for _, f := range alsaFormats {
		if C.snd_pcm_hw_params_test_format(p.pcm, p.hw, f.format) == 0 {
			p.encoding = f.encoding
			return C.snd_pcm_hw_params_set_format(p.pcm, p.hw, f.format) == 0
		}
	}
	return false
}

func (p *alsaPort) accepts(channels, rate int) bool { return p.narrow(channels, rate) }

func (p *alsaPort) prepare(channels, rate, wanted int) (int, error) {
	if !p.narrow(channels, rate) {
		return 0, errFormat
	}
	period := C.snd_pcm_uframes_t(wanted)
	C.snd_pcm_hw_params_set_period_size_near(p.pcm, p.hw, &period, nil)
	queue := playbackBuffers * max(period, C.snd_pcm_uframes_t(wanted))
	if p.direction == capture {
		queue = max(queue, C.snd_pcm_uframes_t(frames(captureRoom, rate)))
	}
	C.snd_pcm_hw_params_set_buffer_size_near(p.pcm, p.hw, &queue)
	// ALSA's own software parameters will do: it wakes us for each period, and stops at an xrun.
	if err := cmp.Or(alsaError(C.snd_pcm_hw_params(p.pcm, p.hw)), alsaError(C.snd_pcm_hw_params_get_period_size(p.hw, &period, nil))); err != nil {
		return 0, err
	}
	p.buffer, p.view = audio.NewBlock(channels, int(period)), make(audio.Block, channels)
	p.bytes = make([]byte, channels*int(period)*pcm.Size(p.encoding))
	return int(period), nil
}

func (p *alsaPort) run(ctx context.Context, move callback) {
	result := p.start()
	for ctx.Err() == nil {
		switch {
		case result >= 0 || result == -C.EAGAIN:
			result = p.step(move)
		case C.snd_pcm_recover(p.pcm, result, 1) < 0: // It mends only an xrun or a suspension.
			return
		default:
			p.xrun, result = true, p.start()
		}
	}
}

// start sets a card going that is not, with its queue full of silence if it plays.
func (p *alsaPort) start() C.int {
	if C.snd_pcm_state(p.pcm) != C.SND_PCM_STATE_PREPARED {
		return 0
	}
	if p.direction == capture {
		return C.snd_pcm_start(p.pcm)
	}
	clear(p.bytes)
	period := C.snd_pcm_sframes_t(p.buffer.Frames())
	for room := C.snd_pcm_avail_update(p.pcm); room >= period; room -= period { // The first write starts it.
		if n := C.snd_pcm_writei(p.pcm, unsafe.Pointer(&p.bytes[0]), C.snd_pcm_uframes_t(period)); n < 0 {
			return C.int(n)
		}
	}
	return 0
}

// step moves a period if the card is ready for one, and otherwise waits. A negative result is an error.
func (p *alsaPort) step(move callback) C.int {
	period, bytes := C.snd_pcm_sframes_t(p.buffer.Frames()), unsafe.Pointer(&p.bytes[0])
	n := C.snd_pcm_avail_update(p.pcm)
	switch {
	case n < 0:
	case n < period:
		return C.snd_pcm_wait(p.pcm, waitMilliseconds)
	case p.direction == playback:
		move(p.buffer, p.xrun)
		pcm.Encode(p.bytes, p.buffer, p.encoding)
		p.xrun, n = false, C.snd_pcm_writei(p.pcm, bytes, C.snd_pcm_uframes_t(period))
	default:
		n = C.snd_pcm_readi(p.pcm, bytes, C.snd_pcm_uframes_t(period))
		if n > 0 {
			captured := p.buffer.Slice(p.view, 0, int(n))
			pcm.Decode(captured, p.bytes, p.encoding)
			move(captured, p.xrun)
			p.xrun = false
		}
	}
	return C.int(min(n, 0))
}

func (p *alsaPort) close() {
	C.snd_pcm_hw_params_free(p.hw)
	C.snd_pcm_close(p.pcm)
}
