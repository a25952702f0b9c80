package extract

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

func corpusPaths(t testing.TB) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(testenv.Shared(t, "corpus/logs"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".gz") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func BenchmarkExtractCorpusLogs(b *testing.B) {
	var logs [][]byte
	size := 0
	for _, path := range corpusPaths(b) {
		log := []byte(testenv.Gunzip(b, path))
		logs, size = append(logs, log), size+len(log)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		for _, log := range logs {
			if _, err := Extract(b.Context(), bytes.NewReader(log)); err != nil {
				b.Fatal(err)
			}
		}
	}
}

// generatedLog is an endless log in which every period-th line is a new error. It notes the largest heap that it sees.
type generatedLog struct {
	period, lines int
	pending       bytes.Buffer
	peak          uint64
}

func (g *generatedLog) Read(p []byte) (int, error) {
	for g.pending.Len() < len(p) {
		if g.lines++; g.lines%g.period == 0 {
			fmt.Fprintf(&g.pending, "2026-01-02T03:04:05.6789012Z /src/A.cs(1,2): error CS0103: The name 'N%s' does not exist\n", lettersOf(g.lines))
		} else {
			g.pending.WriteString("2026-01-02T03:04:05.6789012Z   Shop.Orders -> /src/artifacts/bin/Shop.Orders/Release/Shop.Orders.dll\n")
		}
		if g.lines%100_000 == 0 {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			g.peak = max(g.peak, stats.HeapInuse)
		}
	}
	return g.pending.Read(p)
}

func BenchmarkExtractLongLog(b *testing.B) {
	for _, c := range []struct{ mib, period int }{{64, 1000}, {1024, 1000}, {64, 1}} {
		b.Run(fmt.Sprintf("%dMiB/error-every-%d", c.mib, c.period), func(b *testing.B) {
			b.SetBytes(int64(c.mib) << 20)
			log := &generatedLog{period: c.period}
			for b.Loop() {
				if _, err := Extract(b.Context(), io.LimitReader(log, int64(c.mib)<<20)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(log.peak)/(1<<20), "peak-heap-MiB")
		})
	}
}

// lettersOf spells a number without digits, which a signature would mask.
func lettersOf(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'g' }, fmt.Sprint(n))
}
