package trend

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/providers"
)

// durationNoises each give a factor for a step's usual time.
var durationNoises = map[string]func(*rand.Rand) float64{
	"steady":     func(r *rand.Rand) float64 { return math.Exp(0.05 * r.NormFloat64()) },
	"wide":       func(r *rand.Rand) float64 { return math.Exp(0.3 * r.NormFloat64()) },
	"long tail":  func(r *rand.Rand) float64 { return 1 + 0.1/(r.Float64()+0.01) },
	"cache miss": func(r *rand.Rand) float64 { return float64(1+3*(r.IntN(4)/3)) + 0.1*r.Float64() },
}

func noisyDurations(r *rand.Rand, noise string, runs int, usual time.Duration) (took []time.Duration) {
	for range runs {
		took = append(took, time.Duration(float64(usual)*durationNoises[noise](r)).Round(time.Second))
	}
	return took
}

func TestSlowdownsAreQuietOnNoise(t *testing.T) {
	const series = 2500
	for noise := range durationNoises {
		r, alarms := rand.New(rand.NewPCG(1, 2)), 0
		for range series {
			if slowFrom(noisyDurations(r, noise, 15+r.IntN(86), 5*time.Minute)) > 0 {
				alarms++
			}
		}
		t.Logf("%s: %d alarms in %d series", noise, alarms, series)
		if alarms > series/1000 {
			t.Errorf("%s: too many", noise)
		}
	}
}

func TestSlowdownsAreFoundWhereTheyBegan(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		fast := 10 + r.IntN(40)
		took := append(noisyDurations(r, "steady", fast, 5*time.Minute), noisyDurations(r, "steady", 8+r.IntN(20), 8*time.Minute)...)
		if at := slowFrom(took); at != fast {
			t.Fatalf("slow from %d, not %d, in %v", at, fast, took)
		}
	}
}

func TestWhatIsNoSlowdown(t *testing.T) {
	for why, c := range map[string]struct {
		usual, slow time.Duration
		from, to    int
		want        int
	}{
		"it is one":       {time.Minute, 2 * time.Minute, 20, 30, 1},
		"too few seconds": {2 * time.Second, 20 * time.Second, 20, 30, 0},
		"too small":       {time.Hour, 70 * time.Minute, 20, 30, 0},
		"too recent":      {time.Minute, time.Hour, 26, 30, 0},
		"it is over":      {time.Minute, time.Hour, 12, 26, 0},
		"it is faster":    {time.Hour, time.Minute, 15, 30, 0},
	} {
		runs := branchOf(strings.Repeat(".", 30))
		for i := range runs {
			step := Job{Name: "compile", Outcome: providers.Passed, Took: c.usual}
			if i >= c.from && i < c.to {
				step.Took = c.slow
			}
			runs[i].Jobs[0].Took, runs[i].Jobs[0].Steps = step.Took, []Job{step}
		}
		got := HealthOf(runs).Slowdowns
		if len(got) != c.want || c.want > 0 && (got[0].Step != "compile" || got[0].First.Number != "20" || got[0].After != c.slow) {
			t.Errorf("%s: %+v", why, got)
		}
	}
}
