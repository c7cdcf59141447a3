package console

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

const (
	// drawEvery is also how long a job runs before it gets a bar.
	drawEvery = 200 * time.Millisecond

	barSteps = 1000
)

// A Progress shows how far a job in stages has come.
type Progress struct {
	mutex sync.Mutex
	stage string
	done  float64

	stop  chan struct{}
	drawn sync.WaitGroup
}

// StartProgress draws a bar once a job has proved to be long, if w is a terminal.
func StartProgress(w io.Writer) *Progress {
	p := &Progress{stop: make(chan struct{})}
	if IsTerminal(w) {
		p.drawn.Go(func() { p.draw(w) })
	}
	return p
}

// Set names the stage, and gives the share of it that is done. The bar never runs backwards within a stage.
func (p *Progress) Set(stage string, done float64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if stage != p.stage || done > p.done {
		p.stage, p.done = stage, done
	}
}

// Stop wipes the bar.
func (p *Progress) Stop() {
	close(p.stop)
	p.drawn.Wait()
}

// draw ignores errors: a bar that cannot be drawn is no reason to stop.
func (p *Progress) draw(w io.Writer) {
	var bar *progressbar.ProgressBar
	var shown string
	for {
		select {
		case <-p.stop:
			if bar != nil {
				_ = bar.Finish()
			}
			return
		case <-time.After(drawEvery):
		}
		p.mutex.Lock()
		stage, done := p.stage, p.done
		p.mutex.Unlock()
		if stage != shown {
			if bar != nil {
				_ = bar.Finish()
			}
			bar, shown = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(stage),
				progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true)), stage
		}
		if bar != nil {
			_ = bar.Set(min(int(done*barSteps), barSteps-1))
		}
	}
}
