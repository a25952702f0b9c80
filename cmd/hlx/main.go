// Command hlx collects CI evidence, exports it as snapshots, and answers questions about it on the command line and
// over MCP.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/hlx/hlx/internal/cli"
)

func main() {
	delayFirstGC()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for an orderly end, and the second gets the default one.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args))
}

// delayFirstGC lets the heap reach 16 MB, not 4, before it is first collected. A short command then ends with no
// collection, which saves a quarter of its time, and a long one goes on at the usual pace.
func delayFirstGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
