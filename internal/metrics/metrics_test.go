package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

func scrape(handler http.Handler) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return answer
}

func TestEachFamilyIsDescribedOnceAndLabelsAreEscaped(t *testing.T) {
	set, runs := NewSet(), Family{"runs_total", "Runs."}
	set.Counter(runs, "job", `a "b", {c}=\`, "outcome", "").Inc()
	set.Gauge(Family{"runs", "Runs under way."}).Set(1.5)
	set.Counter(runs, "job", "é\n").Add(2)
	set.Seconds(Family{"wait_seconds", "Waits."}, "job", "a").Update(0.002)
	text := scrape(Handler(func() *Set { return set })).Body.String()
	for _, want := range []string{
		"# HELP runs Runs under way.\n# TYPE runs gauge\nruns 1.5\n",
		`# HELP runs_total Runs.
# TYPE runs_total counter
runs_total{job="a \"b\", {c}=\\",outcome=""} 1
runs_total{job="é\n"} 2
`,
		`# HELP wait_seconds Waits.
# TYPE wait_seconds histogram
wait_seconds_bucket{job="a",le="0.001"} 0
wait_seconds_bucket{job="a",le="0.005"} 1
`,
		"\ngo_goroutines ",
	} {
		if strings.Count(text, want) != 1 {
			t.Errorf("want this once:\n%s\nin:\n%.1500s", want, text)
		}
	}
}

func TestScrapesAreBounded(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	handler := Handler(func() *Set {
		entered <- struct{}{}
		<-release
		return NewSet()
	})
	var scrapes sync.WaitGroup
	for range maxScrapes {
		scrapes.Go(func() { scrape(handler) })
		<-entered
	}
	if code := scrape(handler).Code; code != http.StatusServiceUnavailable {
		t.Errorf("one scrape too many got %d", code)
	}
	close(release)
	scrapes.Wait()
}
