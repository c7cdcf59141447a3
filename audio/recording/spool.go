package recording

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/system/scratch"
)

// The spools of a recording take at most this many bytes, and this part of what is free.
const mostSpooled, spoolPart = 4 << 30, 4

var errSpoolFull = errors.New("the spool is full")

// decodeOnce lets all passes over each compressed file share one decoding, where there is room for that.
func (r *Recording) decodeOnce() {
	if r.echoes.output != nil { // A pass is under way.
		return
	}
	room := min(mostSpooled, scratch.Room()/spoolPart) / int64(len(r.files))
	for _, f := range r.files {
		f.startSpool(r.open, room)
	}
}

// startSpool needs a file that is at its start. It leaves it as it is unless its samples may fit in so many bytes.
func (f *file) startSpool(ctx context.Context, room int64) {
	if f.exact == nil || f.spool != nil {
		return
	}
	stored := f.Format()
	stored.Encoding = *f.exact
	most := room / int64(pcm.FrameSize(stored))
	if f.Frames() > most {
		return
	}
	store, err := scratch.Create("")
	if err != nil {
		return
	}
	f.spool = &spool{store: store, stored: stored, most: most, decode: f.decode, source: f.decoder}
	f.decode = func(ctx context.Context) (decoder, error) { return &spoolReader{spool: f.spool, ctx: ctx}, nil }
	f.decoder = &spoolReader{spool: f.spool, ctx: ctx}
}

// A spool keeps in a temporary file what a decoder has yielded. Whichever reader is furthest makes that go on.
type spool struct {
	store  *os.File
	stored audio.Format
	most   int64 // Frames.
	decode func(context.Context) (decoder, error)

	mutex  sync.Mutex
	source decoder
	frames int64 // In the store.
	err    error // What follows them.
}

// A spoolReader is one pass over a spool. Past the end of a full one, it decodes for itself.
type spoolReader struct {
	*spool
	ctx   context.Context
	at    int64 // Frames.
	own   decoder
	bytes []byte
	view  audio.Block
}

func (r *spoolReader) Format() audio.Format { return r.source.Format() }

func (r *spoolReader) Frames() int64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.furthest().Frames()
}

func (r *spoolReader) Notes() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.furthest().Notes()
}

func (r *spoolReader) furthest() decoder {
	if r.own != nil {
		return r.own
	}
	return r.source
}

func (r *spoolReader) Read(dst audio.Block) (n int, err error) {
	if r.own == r.source { // Other readers may still ask for its length.
		r.mutex.Lock()
		defer r.mutex.Unlock()
	}
	if r.own != nil {
		return r.own.Read(dst)
	}
	if n, err = r.readShared(dst); !errors.Is(err, errSpoolFull) {
		r.at += int64(n)
		return n, err
	}
	if r.own, err = r.catchUp(); err != nil {
		return 0, err
	}
	return r.own.Read(dst)
}

func (r *spoolReader) readShared(dst audio.Block) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	offset := r.at * int64(pcm.FrameSize(r.stored))
	if r.at < r.frames {
		n := int(min(int64(dst.Frames()), r.frames-r.at))
		if _, err := r.store.ReadAt(r.buffer(dst, n), offset); err != nil {
			return 0, err
		}
		pcm.Decode(r.view, r.bytes, r.stored.Encoding)
		return n, nil
	}
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.source.Read(dst)
	if r.err = err; err != nil {
		return 0, err
	}
	bytes := r.buffer(dst, n)
	pcm.Encode(bytes, r.view, r.stored.Encoding)
	if r.frames+int64(n) <= r.most {
		if _, err := r.store.WriteAt(bytes, offset); err == nil {
			r.frames += int64(n)
			return n, nil
		}
	}
	// This reader goes on with the decoder. Later ones must decode from the start, so the room is given back.
	r.own, r.frames, r.err = r.source, 0, errSpoolFull
	_ = r.store.Truncate(0) // At worst it is held until the end.
	return n, nil
}

// buffer sets the view to the first frames of dst, and returns room for their bytes.
func (r *spoolReader) buffer(dst audio.Block, frames int) []byte {
	size := frames * pcm.FrameSize(r.stored)
	r.view, r.bytes = dst.Slice(r.view, 0, frames), slices.Grow(r.bytes[:0], size)[:size]
	return r.bytes
}

// catchUp returns a new decoder that has come as far as the reader.
func (r *spoolReader) catchUp() (decoder, error) {
	d, err := r.decode(r.ctx)
	block := audio.NewBlock(r.stored.Channels, blockFrames)
	for left := r.at; left > 0 && err == nil; {
		var n int
		n, err = d.Read(block.Slice(r.view, 0, int(min(left, blockFrames))))
		left -= int64(n)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // The file has shrunk.
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}
