package analysis

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/cmd/demix/internal/table/sheet"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/icareport"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/system/output"
)

const (
	// group marks the results, so that a later run removes those that it does not write again.
	group = "ica"

	usualNames = `^(component-[1-9]\d*\.wav|(components|cleaned)\.(csv|wav|edf|bdf|png)|(channels|scatter)\.png|report\.html)$`

	mixingName, reportName = "mixing.csv", "report.html"
)

// A format writes the results that suit one kind of input.
type format interface {
	// names returns the files that save writes, apart from the mixing matrix, and those that depend on the fit.
	names(a *analysis) (always, perhaps []string)
	save(ctx context.Context, a *analysis, w *writers)
}

func (a *analysis) plan() output.Plan {
	plan := output.Plan{Force: a.Force, Dir: a.Dir, Supersedes: []string{group}, Usual: regexp.MustCompile(usualNames)}
	plan.Protect(a.Input)
	always, perhaps := a.in.format.names(a)
	always = append(always, mixingName)
	if a.Report {
		always = append(always, reportName)
	}
	for i, name := range append(always, perhaps...) {
		plan.Files = append(plan.Files, output.File{Path: filepath.Join(a.Dir, name), Kind: output.KindOf(name), Group: group, Optional: i >= len(always)})
	}
	if a.SummaryFile != "" {
		plan.Files = append(plan.Files, output.File{Path: a.SummaryFile, Kind: output.Text, Group: group})
	}
	return plan
}

func (a *analysis) write(ctx context.Context, files *output.Set) error {
	w := &writers{files: files, dir: a.Dir, progress: a.progress("Writing")}
	if a.Report {
		page, err := a.page(ctx)
		if err != nil {
			return err
		}
		a.summary.Report = filepath.Join(a.Dir, reportName)
		w.add(reportName, func(_ context.Context, out io.Writer) error { return icareport.Write(out, page) })
	}
	a.in.format.save(ctx, a, w)

	// The heap may grow to twice what the last collection found in use, so a large copy must not count.
	large := len(a.set.X.RawMatrix().Data) > 1<<22
	a.set.Release()
	if large {
		runtime.GC()
	}
	if err := w.finish(ctx); err != nil || a.SummaryFile == "" {
		return err
	}
	out, err := files.Create(a.SummaryFile) // It comes last, since writing the others adds notes.
	if err != nil {
		return err
	}
	return a.summary.WriteJSON(out)
}

// rawModel applies to the recording as it is. Centring on the recording's means lets the channels keep them.
func (a *analysis) rawModel() *ica.Model {
	model := *a.model
	if a.set.Mean != nil {
		model.Mean = a.set.Mean
	}
	return &model
}

func componentsOf(s table.Samples, model *ica.Model) table.Samples {
	components, _ := model.Unmixing.Dims()
	return table.Derive(s, components, model.TransformTo)
}

func (a *analysis) components() table.Samples { return componentsOf(a.in.samples, a.rawModel()) }

func (a *analysis) componentNames() (names []string) {
	for k := range a.model.Share {
		names = append(names, fmt.Sprintf("component %d", k+1))
	}
	return names
}

func (a *analysis) saveMixing(w *writers, mixing *mat.Dense) {
	w.add(mixingName, func(ctx context.Context, out io.Writer) error {
		return sheet.WriteMatrix(ctx, out, append([]string{"channel"}, a.componentNames()...), a.in.names(), mixing)
	})
}

// writers creates the files one by one, and then fills them side by side.
type writers struct {
	files *output.Set
	dir   string
	tasks []func(context.Context) error
	err   error

	progress    func(float64)
	done, total atomic.Int64 // Rows that are read.
}

func (w *writers) run(task func(context.Context) error) { w.tasks = append(w.tasks, task) }

func (w *writers) add(name string, write func(context.Context, io.Writer) error) {
	out, err := w.files.Create(filepath.Join(w.dir, name))
	w.err = cmp.Or(w.err, err)
	w.run(func(ctx context.Context) error { return write(ctx, out) })
}

// wav returns a sink for a task to write to.
func (w *writers) wav(name string, rate, channels int) audio.Sink {
	sink, err := w.files.CreateWAV(filepath.Join(w.dir, name), audio.Format{Rate: rate, Channels: channels, Encoding: audio.Float32})
	w.err = cmp.Or(w.err, err)
	return sink
}

// watch counts samples towards the progress. A task will read them that many times.
func (w *writers) watch(s table.Samples, passes int) table.Samples {
	rows, _ := s.Dims()
	w.total.Add(int64(passes) * int64(rows))
	return watched{s, w}
}

type watched struct {
	table.Samples
	w *writers
}

func (s watched) Read(dst *mat.Dense, from int) error {
	s.w.progress(float64(s.w.done.Add(int64(dst.RawMatrix().Rows))) / float64(s.w.total.Load()))
	return s.Samples.Read(dst, from)
}

func (w *writers) finish(ctx context.Context) error {
	if w.err != nil {
		return w.err
	}
	tasks, ctx := errgroup.WithContext(ctx)
	for _, task := range w.tasks {
		tasks.Go(func() error { return task(ctx) })
	}
	return tasks.Wait()
}
