package vec

// The kernels move group channels of turn frames at a time.
const group, turn = 4, 8

// Deinterleave sets channels[c][from+i] to frames[i*len(channels)+c], for every whole frame.
func Deinterleave(channels [][]float32, from int, frames []float32) {
	stride := len(channels)
	if stride == 1 {
		copy(channels[0][from:from+len(frames)], frames)
		return
	}
	done, n := vectorFrames(frames, stride), len(frames)/stride
	for _, channel := range channels {
		need(from+n, len(channel))
	}
	for first := 0; first < stride && done > 0; first += group {
		a, b, c, d := groupAt(channels[first:], from, done)
		deinterleaveVector(a, b, c, d, frames[first:], stride)
	}
	for c, channel := range channels {
		for i := done; i < n; i++ {
			channel[from+i] = frames[i*stride+c]
		}
	}
}

// Interleave is the reverse of Deinterleave.
func Interleave(frames []float32, channels [][]float32, from int) {
	stride := len(channels)
	if stride == 1 {
		copy(frames, channels[0][from:from+len(frames)])
		return
	}
	done, n := vectorFrames(frames, stride), len(frames)/stride
	for _, channel := range channels {
		need(from+n, len(channel))
	}
	// A short last group spills into the next frame, so it goes first.
	for first := (stride - 1) / group * group; first >= 0 && done > 0; first -= group {
		a, b, c, d := groupAt(channels[first:], from, done)
		interleaveVector(a, b, c, d, frames[first:], stride)
	}
	for c, channel := range channels {
		for i := done; i < n; i++ {
			frames[i*stride+c] = channel[from+i]
		}
	}
}

// vectorFrames returns how many frames a kernel can take without reaching past the last whole one.
func vectorFrames(frames []float32, stride int) int {
	if !Vectorized() {
		return 0
	}
	n := len(frames) / stride
	if stride%group != 0 {
		n = max(0, n-1)
	}
	return n / turn * turn
}

// groupAt returns n frames of the first four channels. The first stands in for any that are lacking.
func groupAt(channels [][]float32, from, n int) (a, b, c, d []float32) {
	at := func(c int) []float32 {
		if c >= len(channels) {
			c = 0
		}
		return channels[c][from : from+n]
	}
	return at(0), at(1), at(2), at(3)
}
