package cli

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

const (
	heartbeatInterval = 5 * time.Second
	barInterval       = 100 * time.Millisecond
)

// progressDisplay shows a bar on a terminal, and elsewhere a line now and then so that a pipeline sees life.
type progressDisplay struct {
	latest  atomic.Pointer[collector.Progress]
	started time.Time
	stop    func()
}

func showProgress(w io.Writer) *progressDisplay {
	d := &progressDisplay{started: time.Now()}
	d.update(collector.Progress{Stage: "starting"})
	draw := d.beat
	if newScreen(w).terminal {
		draw = d.drawBar
	}
	d.stop = inBackground(func(ctx context.Context) { draw(ctx, w) })
	return d
}

func (d *progressDisplay) update(now collector.Progress) { d.latest.Store(&now) }

func (d *progressDisplay) String() string {
	now := d.latest.Load()
	return fmt.Sprintf("%s: %d of %d done, %s received, %s", now.Stage, now.Done, now.Known, text.ByteSize(now.Bytes), time.Since(d.started).Round(time.Second))
}

func (d *progressDisplay) beat(ctx context.Context, w io.Writer) {
	every(ctx, heartbeatInterval, func() { printf(w, "hlx: %s", d) })
	if d.latest.Load().Known > 0 {
		printf(w, "hlx: %s", d)
	}
}

func (d *progressDisplay) drawBar(ctx context.Context, w io.Writer) {
	const width = 30
	bars := mpb.New(mpb.WithOutput(w), mpb.WithWidth(width), mpb.WithRefreshRate(barInterval))
	bar := bars.AddBar(0, mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return d.String() })))
	every(ctx, barInterval, func() {
		now := d.latest.Load()
		bar.SetTotal(now.Known, false)
		bar.SetCurrent(now.Done)
	})
	bar.Abort(true)
	bars.Wait()
}

// withHeartbeat repeats a tool's latest progress now and then, so that a long call shows life.
func withHeartbeat(ctx context.Context, w io.Writer) (_ context.Context, stop func()) {
	var latest atomic.Pointer[string]
	beat := func() {
		if message := latest.Load(); message != nil {
			newScreen(w).line("hlx: %s", *message)
		}
	}
	stop = inBackground(func(ctx context.Context) { every(ctx, heartbeatInterval, beat) })
	return tools.WithProgress(ctx, func(_, _ int64, message string) { latest.Store(&message) }), stop
}

// inBackground runs work until stop is called, which waits for it.
func inBackground(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

func every(ctx context.Context, interval time.Duration, work func()) {
	for tick := time.Tick(interval); ; work() {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
