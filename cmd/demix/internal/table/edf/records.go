package edf

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// placeSignals settles the size of a sample, and with it where each signal lies in a record.
func (f *File) placeSignals() error {
	signature := edfSignature
	f.sampleBytes = 2
	if f.has24Bits() {
		signature, f.sampleBytes = bdfSignature, 3
	}
	if version := f.field(versionField); plain(version) != plain([]byte(signature)) {
		f.note("wrong header: its version is %q, and it is read as %d-bit", plain(version), 8*f.sampleBytes)
	}
	copy(f.first, signature)
	for i := range f.Signals {
		s := &f.Signals[i]
		if s.PerRecord > (maxRecordBytes-f.recordBytes)/f.sampleBytes {
			return fmt.Errorf("has a header that claims records of more than %d MB, which is the limit", maxRecordBytes>>20)
		}
		s.offset, f.recordBytes = f.recordBytes, f.recordBytes+s.PerRecord*f.sampleBytes
		s.parseRanges(f.sampleBytes)
	}
	if f.recordBytes == 0 {
		return errors.New("has no samples")
	}
	return nil
}

// has24Bits goes by the signature. Without that of BDF, the ranges must need 24 bits, and the
// header's name for the variant or the file's size must agree.
func (f *File) has24Bits() bool {
	if version := f.field(versionField); version[0] == bdfSignature[0] || bytes.Contains(version, []byte(bdfSignature[1:])) {
		return true
	}
	var samples float64
	claimed, _ := number(f.field(recordsField))
	for _, s := range f.Signals {
		samples += claimed * float64(s.PerRecord)
	}
	wide := slices.ContainsFunc(f.Signals, func(s Signal) bool {
		greatest, _ := number(s.fields[digitalMaxField])
		return greatest > 1<<16
	})
	variant := f.field(variantField)
	return wide && (bytes.HasPrefix(variant, []byte("24BIT")) || bytes.HasPrefix(variant, []byte("BDF")) || 3*samples == float64(f.end-f.start))
}

// findStart believes a header that calls itself longer than its signals need only if whole records follow from there.
func (f *File) findStart() {
	needed, record := f.start, int64(f.recordBytes)
	size, _ := whole(f.field(headerBytesField))
	stated := int64(size)
	if stated == needed {
		return
	}
	if stated > needed && stated < f.end && (f.end-stated)%record == 0 && (f.end-needed)%record != 0 {
		f.start = stated
	}
	f.note("wrong header: it gives its size as %q where %d signals need %d bytes, and the samples are read from byte %d",
		plain(f.field(headerBytesField)), len(f.Signals), needed, f.start)
	f.set(headerBytesField, strconv.FormatInt(needed, 10))
}

// countRecords lets the size decide, since a recorder that dies leaves the count as it was planned or last saved.
func (f *File) countRecords() error {
	record := int64(f.recordBytes)
	held := (f.end - f.start) / record
	switch {
	case held == 0:
		return fmt.Errorf("has no samples: it ends before its first record of %d bytes does", f.recordBytes)
	case held*record > math.MaxInt:
		return errors.New("is too long for a 32-bit system")
	}
	f.Records = int(held)
	claimed, ok := whole(f.field(recordsField))
	switch seconds := float64(held) * f.seconds; {
	case ok && claimed == f.Records:
		return nil
	case ok && claimed == -1: // The standard's word for a count that is not known yet.
		if f.start+held*record < f.end {
			f.note("truncated in the middle of a record: read the %.3f s before it", seconds)
		}
		return nil
	case ok && claimed > f.Records:
		f.note("truncated: read the %.3f s that remain of %.3f s", seconds, float64(claimed)*f.seconds)
	default:
		f.note("unfinished header: it counts %q records, but all %d were read, which last %.3f s", plain(f.field(recordsField)), held, seconds)
	}
	f.set(recordsField, strconv.Itoa(f.Records))
	f.end = f.start + held*record
	return nil
}

func (f *File) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}
