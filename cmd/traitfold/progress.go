package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/traitfold/traitfold/experiments/run"
)

// progress shows a run's progress: a bar on a terminal, and elsewhere a line now and then, which suits a log.
type progress struct {
	mu     sync.Mutex
	out    io.Writer
	width  int
	bars   *mpb.Progress // nil off a terminal
	bar    *mpb.Bar
	latest atomic.Pointer[run.Progress]
	due    time.Time // of the next line off a terminal
}

// Off a terminal, the first line comes once the time left is known and worth knowing.
const firstLine, nextLine = 3 * time.Second, 30 * time.Second

func newProgress(out io.Writer) *progress {
	p := &progress{out: out, width: terminalWidth(out), due: time.Now().Add(firstLine)}
	if p.width > 0 && os.Getenv("TERM") != "dumb" {
		p.bars = mpb.New(mpb.WithOutput(out), mpb.WithWidth(24))
		p.out = p.bars
	}
	return p
}

func (p *progress) note(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintln(p.out, fit(line, p.width))
}

func (p *progress) show(now run.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest.Store(&now)
	if p.bars == nil {
		late := time.Since(p.due)
		if late > 0 && now.Left > 10*time.Second || late > nextLine {
			p.due = time.Now().Add(nextLine)
			fmt.Fprintln(p.out, describe(now))
		}
		return
	}
	if p.bar == nil {
		p.bar = p.bars.AddBar(0, mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return describe(*p.latest.Load()) })))
	}
	p.bar.SetTotal(int64(now.Total), false)
	p.bar.SetCurrent(int64(now.Done))
}

func (p *progress) close() {
	if p.bar != nil {
		p.bar.Abort(true)
	}
	if p.bars != nil {
		p.bars.Wait()
	}
}

func describe(p run.Progress) string {
	return fmt.Sprintf("%d of %d %s%s", p.Done, p.Total, p.Of, timeLeft(p))
}

func timeLeft(p run.Progress) string {
	switch {
	case p.Left == 0:
		return ""
	case p.AtLeast:
		return ", at least " + duration(p.Left) + " to go"
	}
	return ", about " + duration(p.Left) + " to go"
}

// duration words a time no more exactly than it is of use.
func duration(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", max(0.1, d.Seconds()))
	case d < 100*time.Second:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 100*time.Minute:
		return fmt.Sprintf("%.1f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}
