// Package iva is the engine for rooms.
package iva

import (
	"cmp"
	"fmt"
	"math"
	"slices"
"math/bits"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/vec"
	"github.com/demix-audio/demix/stream/engine"
)

const maxRows = 8
var trialSeconds = tune("TRIAL", 8)

var (
	defaultWindow   = time.Duration(tune("WINDOW", 30)) * time.Second
	shortestSeconds = tune("SHORT", 0.1)
	longestSeconds  = tune("LONG", 1.1)
	framesToGrow    = tune("GROW", 8)
	growPower       = tune("GROWP", 1.6)
	refresh         = tune("REFRESH", 0.11)
	youngSweeps     = tune("YS", 12)
	fitIters        = int(tune("ITERS", 3))
	coldAlways      = tune("COLD", 0) > 0
	talkSeconds     = tune("TALK", 0.25)
	watchFrom       = tune("WATCHFROM", 2.5)
	tail            = tune("TAIL", 0.56)
	offAhead        = tune("OFFAHEAD", 0.25)
	offGrow         = tune("OFFGROW", 12)
)

// Engine makes a learner for rooms.
func Engine(spec engine.Spec) (engine.Learner, error) {
	window := cmp.Or(spec.Window, defaultWindow).Seconds()
	l := &learner{spec: spec, shortest: powerOfTwoBelow(shortestSeconds * float64(spec.Rate))}
	l.longest = max(l.shortest, powerOfTwoBelow(min(longestSeconds, window/framesToGrow)*float64(spec.Rate)))
	l.window = int(window * float64(spec.Rate))
	l.shape.LookAhead = min(spec.Delay, l.longest/4)
	if spec.Offline {
		l.shape.LookAhead = int(offAhead * float64(l.longest))
		l.shape.Foresight = (l.window/spec.Step + 8) * spec.Step
	}
	l.shape.Taps = l.shape.LookAhead + int(tail*float64(l.longest))
	l.Forget()
	return l, nil
}

func powerOfTwoBelow(n float64) int { return 1 << (bits.Len(uint(n)) - 1) }

type learner struct {
	spec              engine.Spec
	shape             engine.Shape
	shortest, longest int // Frame sizes.
	window            int // Samples.

	memory  *memory
	spectra spectra
	model   model
	census  census
	watch   watch
	roster  roster
	fitter  fitter

	started    bool
	age, fresh float64 // Seconds of sound since the last change, and since the last update.
	filter     engine.Filter
	rowTaps    [][][]float32
	fitSize    int
	review bool
	polish, trialRows int
	trialEnd float64
	hindsight hindsight
}

func (l *learner) Shape() engine.Shape { return l.shape }

func (l *learner) Forget() {
	*l = learner{spec: l.spec, shape: l.shape, shortest: l.shortest, longest: l.longest, window: l.window}
	l.trialEnd = trialSeconds
	l.memory = newMemory(l.spec.Mics, l.longest, l.window)
	l.spectra = spectra{rate: l.spec.Rate, memory: l.memory}
	l.spectra.analyse(l.shortest, 1<<l.spec.Mics-1)
	l.model = model{spectra: &l.spectra, solver: newSolver(l.spec.Mics)}
	l.roster = roster{tracks: l.spec.Tracks, expect: !l.spec.CountTalkers}
	l.filter.Taps = make([][][]float32, l.spec.Tracks)
	for range l.spec.Tracks {
		l.rowTaps = append(l.rowTaps, make([][]float32, l.spec.Mics))
	}
}

func (l *learner) Learn(mics audio.Block, usable []bool) *engine.Filter {
	defer vec.FlushDenormals().Restore()
	filter := l.learn(mics, usable)
	if l.spec.Offline {
		return l.hindsight.next(filter, l.memory.now(), l.shape, l.spec.Step)
	}
	return filter
}

func (l *learner) learn(mics audio.Block, usable []bool) *engine.Filter {
	var good set
	for mic, ok := range usable {
		if ok {
			good |= 1 << mic
		}
	}
	if good == 0 {
		good = l.spectra.mics
	}
	if use := l.chooseMics(good); use != l.spectra.mics {
		l.changeMics(use)
	}
	before := l.age
	l.hear(mics, (1<<l.spec.Mics-1)&^good)
	if l.spec.Offline && l.age == before && l.polish < int(tune("POLISH", 3)) && l.started && vec.Peak(mics[l.model.usableMic(0)]) == 0 {
		l.polish++
		l.fresh, l.watch.evidence = 1000, 0
	} else if l.age > before {
		l.polish = 0
	}
	if l.age < 0.2 || l.spectra.count < 4 {
		return nil
	}
	if !l.started {
		rows := min(l.spec.Tracks, l.spectra.mics.len())
		if l.spec.CountTalkers {
			rows = min(2, rows)
		}
		l.model.start(rows, l.spec.Tracks)
		for range rows {
			l.roster.add()
		}
		l.watch.restart(&l.model)
	}
	size := l.spectra.size
	if l.age < watchFrom {
		l.watch.evidence = 0
	}
	if l.watch.evidence > alarm {
		l.relearn()
		size = 0
	} else if l.watch.evidence > alarm*tune("HOLD", 0.33) {
		return nil
	}
	if l.review && l.age > tune("REVIEW", 3) && l.watch.evidence == 0 {
		l.review = false
		l.readmit()
	}
	wanted := l.shortest
	for wanted < l.longest && (2*float64(wanted) < 0.75*float64(l.spec.Rate) || min(l.age, l.spectra.seconds())*float64(l.spec.Rate) > tune("LASTG", 8.5)*float64(2*wanted*good.len())) && l.age >= framesToGrow*0.256*math.Pow(2*float64(wanted)/float64(l.spec.Rate)/0.256, growPower)*math.Pow(float64(good.len())/2, tune("GROWM", 0)) {
		wanted *= 2
	}
	extra := 0
	if wanted != size {
		old := l.spectra.size
		l.spectra.analyse(wanted, l.spectra.mics)
		if l.started {
			l.model.regrid(old)
		}
		l.watch.restart(&l.model)
		extra = int(tune("EXTRA", 1))
	} else if l.fresh < min(refresh*l.age, tune("SLOW", 10)) {
		return nil
	}
	heard := min(l.fresh, l.age)
	l.started, l.fresh = true, 0
	extra += l.recruit()
	sweeps := extra + int(min(8, max(1, youngSweeps/max(l.age, l.spectra.seconds()/5))))
	for i := range sweeps {
		l.model.noiseGain = noiseGain
		if i == 0 && extra > 0 && l.age < tune("ANNEALAGE", 3) { l.model.noiseGain *= tune32("ANNEAL", 1) }
		l.model.sweep(i%2 == 0, loading)
	}
	if l.age > tune("ANCHORAGE", 6) {
		l.model.anchored = 0
	}
	l.census.take(&l.model.envelopes)
	l.roster.judge(&l.census, l.age, heard)
	l.census.markPages(&l.spectra, l.roster.talkers())
	if debug&1 != 0 {
		out := ""
		for k, s := range l.roster.seats { f := l.census.rows[k]; out += fmt.Sprintf(" [%v tr%d m%d d%.2f l%.3f s%.2f]", s.talker, s.track, s.mic, f.doubt, f.level, f.sway) }
		logf(1, "t=%.2f age=%.1f size=%d inst=%v%s", float64(l.memory.now())/float64(l.spec.Rate), l.age, l.spectra.size, l.model.instant.holds, out)
	}
	return l.design()
}

// recruit keeps the right number of rows, and returns how many more sweeps that calls for.
func (l *learner) recruit() int {
	m, r := &l.model, &l.roster
	most := min(l.spec.Tracks, l.spectra.mics.len())
	wanted := most
	if l.spec.CountTalkers {
		wanted = max(1, r.talkers().len())
		if l.age > 2*l.trialEnd {
			l.trialEnd = l.age * (1 + 2*refresh)
		}
		if m.rows == wanted && l.trialRows == m.rows { // The last row on trial has passed.
			l.trialEnd = max(l.trialEnd, l.age+2)
		}
		l.trialRows = 0
		if l.age < l.trialEnd {
			wanted++
			l.trialRows = wanted
		}
		wanted = min(wanted, most)
	}
	if wanted == m.rows {
		return 0
	}
	for m.rows < wanted {
		m.addRow()
		r.add()
	}
	for m.rows > wanted {
		k := 0
		for j, s := range r.seats {
			if k2 := r.seats[k]; s.track < 0 && k2.track >= 0 || (s.track < 0) == (k2.track < 0) && l.census.rows[j].level < l.census.rows[k].level {
				k = j
			}
		}
		m.dropRow(k)
		r.seats = slices.Delete(r.seats, k, k+1)
		copy(l.census.rows[k:], l.census.rows[k+1:])
	}
	l.watch.restart(m)
	return 2
}

func (l *learner) chooseMics(good set) set {
	use := l.spectra.mics & good
	if use == good || use.len() <= l.model.rows || use.len() < 2 {
		return good
	}
	// A microphone that returns is worth less than the memory that lacks it.
	var with, without float64
	for _, p := range l.memory.pages {
		seconds := float64(max(0, p.end-max(p.start, p.validFrom))) / float64(l.spec.Rate)
		if p.faulty&good == 0 {
			with += seconds
		} else if p.faulty&use == 0 {
			without += seconds
		}
	}
	if with >= 2*without {
		return good
	}
	return use
}

func (l *learner) hear(mics audio.Block, faulty set) {
	for done := 0; done < mics.Frames(); {
		if l.memory.full() {
			l.memory.turn(l.spectra.release)
		}
		done += l.memory.record(mics, done, faulty)
		l.spectra.catchUp(l.memory.newest(), func(slot int) {
			l.age += l.spectra.hopSeconds()
			l.fresh += l.spectra.hopSeconds()
			if l.started {
				l.watch.observe(&l.model, slot, l.roster.talkers() == 0)
			}
		})
	}
}

func (l *learner) changeMics(good set) {
	l.spectra.analyse(l.spectra.size, good)
	if !l.started {
		return
	}
	l.hindsight.cut(l.memory.now())
	l.model.exclude()
	l.recruit()
	l.watch = watch{}
	l.watch.restart(&l.model)
	l.age, l.fresh = min(l.age, l.spectra.seconds()), 1000
}

func (l *learner) relearn() {
	onset := l.watch.onset
	vacancy := l.roster.vacant()
	logf(9, "CHANGE at %.2f onset %.2f vacancy %v", float64(l.memory.now())/float64(l.spec.Rate), float64(onset)/float64(l.spec.Rate), vacancy)
	rows := l.watch.loudRows()
	if !vacancy {
		for _, p := range l.memory.pages {
			if p.end > onset-int64(4*l.spec.Rate) {
				rows |= p.talkers
			}
		}
	}
	logf(9, "misfit %.3f", l.watch.missed/l.watch.whole)
	if !vacancy || l.watch.missed < tune("NUDGE", 0.08)*l.watch.whole {
		l.memory.outdate(onset, rows)
		l.review = true
	}
	l.hindsight.cut(onset)
	l.model.anchor(l.roster.talkers())
	l.model.envelopes.onset = onset
	l.trialEnd = trialSeconds
	l.age = min(2, float64(l.memory.now()-onset)/float64(l.spec.Rate))
	l.watch = watch{}
}

func (l *learner) design() *engine.Filter {
	m, size := &l.model, l.spectra.size
	for track := range l.filter.Taps {
		l.filter.Taps[track] = make([][]float32, l.spec.Mics)
	}
	ahead := min(l.shape.LookAhead, size/4)
	if l.spec.Offline {
		ahead = int(offAhead * float64(size))
	}
	l.fitter.enough = enough
	if l.age < 8 { l.fitter.enough = tune32("YENOUGH", 0.05) }
	l.fitter.prepare(m, ahead, int(tail*float64(size)))
	for k := range m.rows {
		if l.roster.seats[k].track >= 0 {
			l.roster.number(m, k)
			l.roster.chooseMic(m, k)
		}
	}
	for k, seat := range l.roster.seats {
		if seat.track < 0 {
			continue
		}
		taps, rows := l.rowTaps[k], l.roster.guests(k)
		switch {
		case rows.len() == m.rows && l.spec.Tracks > 1:
			for mic := range taps {
				taps[mic] = taps[mic][:0]
			}
			taps[seat.mic] = impulse(l.shape.LookAhead, 1)
		case m.instant.holds:
			for mic := range taps {
				var gain float32
				for j := range rows.all() {
					gain += m.instant.b.At(j, seat.mic)[0] * m.instant.w.At(j, mic)[0]
				}
				taps[mic] = impulse(l.shape.LookAhead, gain)
			}
		default:
			l.fitter.fit(taps, l.shape.LookAhead, m, rows, seat.mic)
		}
		l.filter.Taps[seat.track] = taps
	}
	l.filter.Settled = l.age > 5
	return &l.filter
}

func impulse(at int, gain float32) []float32 {
	taps := make([]float32, at+1)
	taps[at] = gain
	return taps
}

// readmit takes back the outdated pages that the model explains after all.
func (l *learner) readmit() {
	var check watch
	check.restart(&l.model)
	done, taken := l.spectra.done, 0
	usable := max(1.5*l.watch.usualMisfit/l.watch.usualPower, leastMisfit/2)
	for _, p := range l.memory.pages {
		if !p.doubted {
			continue
		}
		onset := p.validFrom
		p.doubted, p.validFrom, l.spectra.done = false, p.trustedFrom, p.start
		var missed, heard float64
		l.spectra.catchUp(p, func(slot int) {
			unexplained, whole, _, _ := check.misfit(&l.model, slot)
			missed, heard = missed+unexplained, heard+whole
		})
		logf(1, "page %d: %.4f vs %.4f", p.start/int64(l.spec.Rate), missed/heard, usable)
		if missed < usable*heard {
			taken++
		} else {
			p.validFrom = onset
			l.spectra.release(p)
			taken--
		}
	}
	l.spectra.done = done
	if taken > 0 {
		logf(9, "RECOG")
		l.age, l.fresh, l.model.envelopes.onset = l.spectra.seconds(), 1000, 0
	}
}
