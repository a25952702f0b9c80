package bench

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
)

// rarePatterns are a name, a code, and phrases of rare and of common words.
var rarePatterns = []string{"NullPointerException", "CS0103", "no space left on device", "connection reset", "timed out"}

func BenchmarkSearch(b *testing.B) {
	need(b, "rg", "ripgrep")
	logs := realLogs(b, "logs", "series")
	b.Run("100MB", func(b *testing.B) {
		machine := searchable(b, logs)
		for _, pattern := range rarePatterns {
			searchBesideRipgrep(b, machine, pattern, atMost(1))
		}
		searchBesideRipgrep(b, machine, "error", atMost(3))
	})
	b.Run("1GB", func(b *testing.B) {
		machine := searchable(b, tenVariants(logs))
		for _, pattern := range rarePatterns {
			searchBesideRipgrep(b, machine, pattern, atMost(0.3))
		}
		searchBesideRipgrep(b, machine, "error", atMost(3))
	})
}

// tenVariants gives each log ten times, with other numbers in it, since copies would be stored and scanned once.
func tenVariants(logs [][]byte) (variants [][]byte) {
	for shift := range byte(10) {
		for _, log := range logs {
			variant := bytes.Clone(log)
			for line := range bytes.Lines(variant) {
				shiftDigits(line, shift)
			}
			variants = append(variants, variant)
		}
	}
	return variants
}

// shiftDigits spares what may be a timestamp or a colour code.
func shiftDigits(line []byte, shift byte) {
	const stampBytes = 29
	if bytes.IndexByte(line, '\x1b') >= 0 {
		return
	}
	for i := stampBytes; i < len(line); i++ {
		if digit := line[i] - '0'; digit <= 9 {
			line[i] = '0' + (digit+shift)%10
		}
	}
}

// searchable returns a machine that replays a snapshot of the logs, and has them as files in the folder plain.
func searchable(b *testing.B, logs [][]byte) hlxtest.Machine {
	machine := hlxtest.Replaying(b, snapshotOf(b, buildsOf(contentsOf(logs), 10), "--log-scope", "all"))
	must(0, os.Mkdir(machine.Path("plain"), 0o700))
	for i, log := range logs {
		must(0, os.WriteFile(machine.Path("plain", fmt.Sprint(i, ".log")), log, 0o600))
	}
	return machine
}

func searchBesideRipgrep(b *testing.B, machine hlxtest.Machine, pattern string, want target) {
	rg := func() hlxtest.Result {
		return peer(machine, "rg", "--no-config", "--text", "--count", "--no-filename", "-i", "-F", pattern, "plain")
	}
	sameCount(b, machine.Run("search", "--count", "--json", pattern).Exits(0), rg())
	runs := interleave(21, process(machine, "search", "--count", pattern), timed(func() { rg() }))
	ours, theirs := runs[0].wall, runs[1].wall
	report(b, fmt.Sprintf("`%s`, beside `rg -i -F`", pattern), ours, theirs, over(ours, theirs), want)
}

// sameCount allows a little, since rg does not look past colour codes.
func sameCount(b *testing.B, hlx, rg hlxtest.Result) {
	var ours struct{ TotalMatches float64 }
	var theirs float64
	hlx.Decode(&ours)
	for count := range strings.FieldsSeq(rg.Stdout) {
		theirs += must(strconv.ParseFloat(count, 64))
	}
	if math.Abs(ours.TotalMatches-theirs) > theirs/100 {
		b.Fatalf("hlx counts %v lines, and rg %v", ours.TotalMatches, theirs)
	}
}
