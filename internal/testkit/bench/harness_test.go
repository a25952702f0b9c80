// Package bench measures the built binary beside its peers, on the same data, and prints the table of docs/performance.md,
// and below it each figure with its target.
package bench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
)

// table and marks have the rows so far, in Markdown.
var table, marks []string

func TestMain(m *testing.M) {
	// The binary is built as a release is.
	must(0, os.Setenv("CGO_ENABLED", "0"))
	must(0, os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -trimpath"))
	hlxtest.Main(m)
	if len(table) > 0 {
		fmt.Printf("\n| Row | Measure | hlx | Beside | Ratio |\n|---|---|---|---|---|\n%s\n", strings.Join(table, "\n"))
		fmt.Printf("\nTargets:\n%s\n\n", strings.Join(marks, "\n"))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// target is a bound on a figure.
type target struct {
	bound   float64
	atLeast bool
}

func atMost(bound float64) target  { return target{bound: bound} }
func atLeast(bound float64) target { return target{bound: bound, atLeast: true} }

// report adds a row, and marks its ratio.
func report(b *testing.B, measure string, ours, theirs any, ratio float64, want target) {
	addRow(b, measure, shown(ours), shown(theirs), fmt.Sprintf("%.2f", ratio))
	mark(b, measure, ratio, want)
}

// mark sets a figure beside its target. A miss fails nothing, since a busy machine can cause one.
func mark(b *testing.B, measure string, figure float64, want target) {
	side, met, verdict := "at most", figure <= want.bound, "met"
	if want.atLeast {
		side, met = "at least", figure >= want.bound
	}
	if !met {
		verdict = "MISSED"
	}
	marks = append(marks, fmt.Sprintf("%-6s %7.3g, %-13s %s: %s", verdict, figure, fmt.Sprint(side, " ", want.bound), rowName(b), measure))
}

func addRow(b *testing.B, measure, ours, theirs, ratio string) {
	b.ReportMetric(0, "ns/op")
	table = append(table, fmt.Sprintf("| `%s` | %s | %s | %s | %s |", rowName(b), measure, ours, theirs, ratio))
}

func rowName(b *testing.B) string { return strings.TrimPrefix(b.Name(), "Benchmark") }

type size int64

func shown(value any) string {
	switch v := value.(type) {
	case time.Duration:
		if v < time.Second {
			return fmt.Sprintf("%.3g ms", v.Seconds()*1000)
		}
		return fmt.Sprintf("%.3g s", v.Seconds())
	case size:
		return fmt.Sprintf("%.3g MB", float64(v)/1e6)
	}
	return fmt.Sprint(value)
}

func over[T ~int64](a, b T) float64 { return float64(a) / float64(b) }

// need skips a row whose peer is not installed, and says so in the table.
func need(b *testing.B, program, debianPackage string) {
	if _, err := exec.LookPath(program); err != nil {
		skip(b, fmt.Sprintf("`%s` is missing: install the package %s", program, debianPackage))
	}
}

func skip(b *testing.B, why string) {
	addRow(b, why, "**not run**", "", "")
	b.SkipNow()
}

// sample is one run. Only measured knows more than its wall time.
type sample struct {
	wall, cpu     time.Duration
	peak, written size
}

type contender func() sample

// interleave runs each contender in every round, starting with another each time, so that a change in the machine's
// load falls on all alike. It returns their medians.
func interleave(rounds int, contenders ...contender) []sample {
	if asked, err := strconv.Atoi(os.Getenv("HLX_BENCH_ROUNDS")); err == nil && asked > 0 {
		rounds = asked
	}
	runs := make([][]sample, len(contenders))
	for round := range rounds {
		for turn := range contenders {
			i := (round + turn) % len(contenders)
			runs[i] = append(runs[i], contenders[i]())
		}
	}
	var medians []sample
	for _, of := range runs {
		medians = append(medians, sample{
			wall:    median(of, func(s sample) time.Duration { return s.wall }),
			cpu:     median(of, func(s sample) time.Duration { return s.cpu }),
			peak:    median(of, func(s sample) size { return s.peak }),
			written: median(of, func(s sample) size { return s.written }),
		})
	}
	return medians
}

func median[T ~int64](runs []sample, figure func(sample) T) T {
	slices.SortFunc(runs, func(a, b sample) int { return cmp.Compare(figure(a), figure(b)) })
	return figure(runs[len(runs)/2])
}

func timed(work func()) contender {
	return func() sample {
		start := time.Now()
		work()
		return sample{wall: time.Since(start)}
	}
}

// process times a whole run of hlx, which must succeed.
func process(m hlxtest.Machine, args ...string) contender {
	hlxtest.Binary(m.T)
	return timed(func() { m.Run(args...).Exits(0) })
}

// peer runs another program on the same terms.
func peer(m hlxtest.Machine, program string, args ...string) hlxtest.Result {
	command := exec.CommandContext(m.T.Context(), program, args...)
	command.Dir, command.Env = m.Dir, m.Env
	return m.Start(command)().Exits(0)
}

func cpuTime(run hlxtest.Result) time.Duration { return run.State.UserTime() + run.State.SystemTime() }

// withPeak is process, with what it used.
func withPeak(m hlxtest.Machine, args ...string) contender {
	return measured(m, hlxtest.Binary(m.T), args...)
}

// measured runs a program under GNU time, since the peak that Linux gives this process of its child starts at its own.
func measured(m hlxtest.Machine, program string, args ...string) contender {
	args = append([]string{"-f", "%M %O", "-o", m.Path("usage"), program}, args...)
	return func() sample {
		start := time.Now()
		run := peer(m, "time", args...)
		wall := time.Since(start)
		var kibibytes, blocks size
		must(fmt.Sscan(string(must(os.ReadFile(m.Path("usage")))), &kibibytes, &blocks))
		return sample{wall: wall, cpu: cpuTime(run), peak: kibibytes << 10, written: blocks * 512}
	}
}
