package analysis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/internal/system/output"
)

// audioFormat writes the results of an audio file as WAV.
type audioFormat struct {
	all  *table.Spool // Carried channels too.
	rate int
}

func (a *analysis) readAudio(ctx context.Context, in *input, content *io.SectionReader) error {
	file, err := recording.OpenReader(content, a.Input)
	if err != nil {
		return withOwnAdvice(err)
	}
	defer file.Close()
	f := audioFormat{table.NewSpool(file.Format().Channels), file.Format().Rate}
	in.format, in.rate, in.closers = f, float64(f.rate), append(in.closers, f.all)
	signals := make([]signal, file.Format().Channels)
	for c := range signals {
		signals[c] = signal{name: fmt.Sprintf("channel %d", c+1), index: c, number: c + 1}
	}
	err = a.checkNoTableFlags(in.rate)
	if err == nil && a.Channels != "" {
		err = chooseSignals(signals, a.Channels)
	}
	var indexes []int
	if err == nil {
		indexes, err = in.sort(signals)
	}
	if err != nil {
		return a.aboutInput(err)
	}
	if err := a.spool(ctx, f, file); err != nil {
		return err
	}
	in.samples, in.notes = table.Pick(f.all, indexes), file.Notes()
	return nil
}

// withOwnAdvice replaces the last clause of an error if that is advice for the commands that take raw samples.
func withOwnAdvice(err error) error {
	if text := err.Error(); strings.Contains(text, "--raw") {
		return fmt.Errorf("%s; export EEG as EDF or BDF, a table as CSV UTF-8, or audio as PCM WAV", text[:max(0, strings.LastIndex(text, ";"))])
	}
	return err
}

func (a *analysis) spool(ctx context.Context, f audioFormat, file *recording.Recording) error {
	channels, progress := file.Format().Channels, a.progress("Reading")
	block, row := audio.NewBlock(channels, table.BlockRows(channels)), make([]float64, channels)
	for frames := 0; ctx.Err() == nil; {
		n, err := file.Read(block)
		switch {
		case errors.Is(err, io.EOF) && frames == 0:
			return a.aboutInput(errors.New("has no samples"))
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		for i := range n {
			for c := range row {
				row[c] = float64(block[c][i])
				if math.IsNaN(row[c] - row[c]) {
					return a.aboutInput(fmt.Errorf("channel %d holds %v at %.3f s: cut that part out", c+1, row[c], float64(frames+i)/float64(f.rate)))
				}
			}
			if err := f.all.Append(row); err != nil {
				return err
			}
		}
		frames += n
		progress(max(0, min(1, float64(frames)/float64(file.Frames()))))
	}
	return ctx.Err()
}

func componentWAV(k int) string { return output.Numbered("", "component", k) }

func (audioFormat) names(a *analysis) (always, perhaps []string) {
	always = a.pictureNames()
	if a.Remove.asked() {
		always = append(always, "cleaned.wav")
	}
	for k := range a.in.channels {
		perhaps = append(perhaps, componentWAV(k))
	}
	return always, append(perhaps, scatterName)
}

func (f audioFormat) save(ctx context.Context, a *analysis, w *writers) {
	// At unit variance a component would play far too loud, so it gets its loudest channel's level.
	mixing := mat.DenseCopyOf(a.model.Mixing)
	levels, sinks := make([]float64, len(a.model.Share)), make([]audio.Sink, len(a.model.Share))
	for k := range levels {
		weights := mat.Col(nil, k, mixing)
		levels[k], sinks[k] = floats.Norm(weights, math.Inf(1)), w.wav(componentWAV(k), f.rate, 1)
		mixing.SetCol(k, floats.ScaleTo(weights, 1/levels[k], weights))
	}
	a.saveMixing(w, mixing)
	components := w.watch(a.components(), 1)
	w.run(func(ctx context.Context) error {
		return eachBlock(ctx, components, func(block audio.Block) error {
			for k, sink := range sinks {
				for i := range block[k] {
					block[k][i] *= float32(levels[k])
				}
				if err := sink.Write(block[k : k+1]); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if a.Remove.asked() {
		_, channels := f.all.Dims()
		cleaned, sink := w.watch(f.withCleaned(a), 1), w.wav("cleaned.wav", f.rate, channels)
		w.run(func(ctx context.Context) error { return eachBlock(ctx, cleaned, sink.Write) })
	}
	a.savePictures(ctx, w, nil)
}

// withCleaned returns all channels, with the fitted ones cleaned.
func (f audioFormat) withCleaned(a *analysis) table.Samples {
	_, all := f.all.Dims()
	model := a.rawModel()
	return table.DeriveAt(f.all, all, func(dst, src *mat.Dense, from int) {
		dst.Copy(src)
		fitted := mat.NewDense(src.RawMatrix().Rows, len(a.in.channels), nil)
		for c, s := range a.in.channels {
			fitted.ColView(c).(*mat.VecDense).CopyVec(src.ColView(s.index))
		}
		a.clean(fitted, fitted, from, model, a.cleaning)
		for c, s := range a.in.channels {
			dst.ColView(s.index).(*mat.VecDense).CopyVec(fitted.ColView(c))
		}
	})
}

func eachBlock(ctx context.Context, s table.Samples, use func(audio.Block) error) error {
	_, channels := s.Dims()
	block := audio.NewBlock(channels, table.BlockRows(channels))
	return table.Each(ctx, s, func(rows *mat.Dense, _ int) error {
		src := rows.RawMatrix()
		for c := range block {
			block[c] = block[c][:src.Rows]
			for i := range block[c] {
				block[c][i] = float32(src.Data[i*src.Stride+c])
			}
		}
		return use(block)
	})
}
