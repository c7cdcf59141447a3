package levels

import (
	_ "embed"
	"encoding/binary"
	"math"
	"sync"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/model/weights"
)

const (
	contextSize = 37
	gistSize    = 32
	hiddenSize  = 4

	cellSize = ((featureSize+2)*hiddenSize + plane.Width) / plane.Width * plane.Width // The weights for the bins, in whole vectors.
)

// A Context describes a source and its frame as a whole, in numbers of about unit size. They mean what they did in training.
type Context = [contextSize]float32

var (
	//go:embed live.bin
	liveFile []byte
	//go:embed offline.bin
	offlineFile []byte
)

// Live and Offline return the networks for the short frames of a stream, and the long ones of a finished recording.
var (
	Live    = sync.OnceValue(func() *Network { return load(liveFile) })
	Offline = sync.OnceValue(func() *Network { return load(offlineFile) })
)

// A Network has two parts. The first reads a source's context, and writes the weights of the second, which is
// tiny and runs in every bin (a hypernetwork: Ha, Dai and Le, 2017). Goroutines may share one.
type Network struct {
	reader plane.Set // A plane of weights for each number of the context, and one of biases.
	writer plane.Set // The same for each number that the reader gives.
}

func newNetwork() *Network {
	return &Network{plane.NewSet(contextSize+1, gistSize), plane.NewSet(gistSize+1, cellSize)}
}

// load reads what Bytes returned.
func load(file []byte) *Network {
	n, r := newNetwork(), weights.Reader(file)
	for _, row := range n.rows() {
		r.Floats(row)
	}
	r.End()
	return n
}

// Bytes returns the weights as a file.
func (n *Network) Bytes() (file []byte) {
	for _, row := range n.rows() {
		for _, w := range row {
			file = binary.LittleEndian.AppendUint32(file, math.Float32bits(w))
		}
	}
	return file
}

func (n *Network) rows() (rows [][]float32) {
	for _, set := range []plane.Set{n.reader, n.writer} {
		for i := range set.Len() {
			rows = append(rows, set.At(i))
		}
	}
	return rows
}

// A pass holds what goes into a network for one source and frame, and all that follows from it.
type pass struct {
	context    [contextSize + 1]float32 // It ends with a 1, for the biases,
	gist       [gistSize + 1]float32    // as does this.
	read, cell plane.Set                // A plane each: the gist, and the weights for the bins.

	features, hidden, out plane.Set
}

func newPass(bins int) *pass {
	p := &pass{
		read: plane.NewSet(1, gistSize), cell: plane.NewSet(1, cellSize),
		features: plane.NewSet(featureSize, bins), hidden: plane.NewSet(hiddenSize, bins), out: plane.NewSet(1, bins),
	}
	p.context[contextSize], p.gist[gistSize] = 1, 1
	return p
}

func (p *pass) copy(from *pass) {
	p.context, p.gist = from.context, from.gist
	p.cell.Copy(from.cell)
	p.features.Copy(from.features)
	p.hidden.Copy(from.hidden)
	p.out.Copy(from.out)
}

// split returns the parts of the weights for the bins.
func split(cell []float32) (toHidden, hiddenBias, toOut, outBias []float32) {
	toHidden, cell = cell[:featureSize*hiddenSize], cell[featureSize*hiddenSize:]
	return toHidden, cell[:hiddenSize], cell[hiddenSize : 2*hiddenSize], cell[2*hiddenSize:][:1]
}

// run returns the binary logarithm of a gain for each bin.
func (p *pass) run(n *Network) []float32 {
	const none = -math.MaxFloat32
	var noBias [1]float32
	p.read.SetLayer(n.reader, p.context[:], noBias[:], 0)
	copy(p.gist[:], p.read.At(0))
	p.cell.SetLayer(n.writer, p.gist[:], noBias[:], none)
	toHidden, hiddenBias, toOut, outBias := split(p.cell.At(0))
	p.hidden.SetLayer(p.features, toHidden, hiddenBias, 0)
	p.out.SetLayer(p.hidden, toOut, outBias, none)
	return p.out.At(0)
}
