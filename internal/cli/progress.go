package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/text"
)

const (
	heartbeatInterval = 5 * time.Second
	barInterval       = 100 * time.Millisecond
)

// progressDisplay shows a bar on a terminal, and elsewhere a line now and then so that a pipeline sees life.
type progressDisplay struct {
	latest  atomic.Pointer[collector.Progress]
	started time.Time
	cancel  context.CancelFunc
	drawing sync.WaitGroup
}

func showProgress(w io.Writer) *progressDisplay {
	ctx, cancel := context.WithCancel(context.Background())
	d := &progressDisplay{started: time.Now(), cancel: cancel}
	d.update(collector.Progress{Stage: "starting"})
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		d.drawing.Go(func() { d.drawBar(ctx, w) })
	} else {
		d.drawing.Go(func() { d.beat(ctx, w) })
	}
	return d
}

func (d *progressDisplay) update(now collector.Progress) { d.latest.Store(&now) }

func (d *progressDisplay) stop() {
	d.cancel()
	d.drawing.Wait()
}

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

func every(ctx context.Context, interval time.Duration, work func()) {
	for tick := time.Tick(interval); ; work() {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
