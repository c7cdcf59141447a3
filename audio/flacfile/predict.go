package flacfile

import (
	"math/bits"
	"slices"

	"github.com/mewkiz/flac/frame"
)

const (
	mostOrder = 4 // Of FLAC's fixed predictors.

	// A full block has 2^partitionOrder parts, each with its own Rice parameter, since speech changes its level quickly.
	partitionOrder = 4

	mostShortParameter = 14 // That fits the 4 bits of the first coding method.
)

// predict chooses how to code one channel of a block. The library's own choice makes 75 passes over the
// samples, and has too small a Rice parameter for loud audio of 24 bits. residual is scratch.
func predict(samples, residual []int32) frame.SubHeader {
	if slices.Equal(samples[1:], samples[:len(samples)-1]) {
		return frame.SubHeader{Pred: frame.PredConstant}
	}
	parts := 1
	if len(samples) == blockFrames {
		parts <<= partitionOrder
	}
	residual = residual[:copy(residual, samples)]
	order, sums := 0, magnitudes(residual, parts)
	for order < min(mostOrder, len(samples)-1) { // Each order's residual is the difference of the last one's.
		for i := len(residual) - 1; i > order; i-- {
			residual[i] -= residual[i-1]
		}
		residual[order] = 0
		next := magnitudes(residual, parts)
		if total(next) >= total(sums) {
			break
		}
		order, sums = order+1, next
	}
	header := frame.SubHeader{Pred: frame.PredFixed, Order: order, RiceSubframe: &frame.RiceSubframe{PartOrder: bits.Len(uint(parts)) - 1}}
	for _, sum := range sums[:parts] {
		parameter := bits.Len64(sum / uint64(len(samples)/parts))
		if parameter > mostShortParameter {
			header.ResidualCodingMethod = frame.ResidualCodingMethodRice2
		}
		header.RiceSubframe.Partitions = append(header.RiceSubframe.Partitions, frame.RicePartition{Param: uint(parameter)})
	}
	return header
}

type partSums [1 << partitionOrder]uint64

func magnitudes(residual []int32, parts int) (sums partSums) {
	for p := range parts {
		var sum uint64
		for _, r := range residual[p*len(residual)/parts : (p+1)*len(residual)/parts] {
			sum += uint64(max(r, -r))
		}
		sums[p] = sum
	}
	return sums
}

func total(sums partSums) (all uint64) {
	for _, sum := range sums {
		all += sum
	}
	return all
}
