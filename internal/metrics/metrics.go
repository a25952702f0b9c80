// Package metrics serves series in Prometheus's text format. It rests on VictoriaMetrics's library, since Prometheus's
// own brings protobuf, which would cost every command a millisecond and the binary two megabytes.
package metrics

import (
	"fmt"
	"net/http"
	"strings"
	"sync"

	victoria "github.com/VictoriaMetrics/metrics"
)

const maxScrapes = 8

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

type (
	// Counter is a series that only rises.
	Counter = victoria.Counter
	// Gauge is a series that rises and falls.
	Gauge = victoria.Gauge
	// Histogram counts values in buckets.
	Histogram = victoria.PrometheusHistogram
)

// Family is the series of one name.
type Family struct{ Name, Help string }

// Set holds series, each made on first use. Labels are given as names and values in turn. It is safe for concurrent use.
type Set struct {
	series *victoria.Set
	// families has each Family that was used, as a key.
	families sync.Map
}

// NewSet returns an empty set.
func NewSet() *Set { return &Set{series: victoria.NewSet()} }

// Counter returns the counter with those labels.
func (s *Set) Counter(family Family, labels ...string) *Counter {
	return s.series.GetOrCreateCounter(s.name(family, labels))
}

// Gauge returns the gauge with those labels.
func (s *Set) Gauge(family Family, labels ...string) *Gauge {
	return s.series.GetOrCreateGauge(s.name(family, labels), nil)
}

// Seconds returns a histogram of durations, from a millisecond to some minutes.
func (s *Set) Seconds(family Family, labels ...string) *Histogram {
	return s.series.GetOrCreatePrometheusHistogramExt(s.name(family, labels), victoria.ExponentialBuckets(0.001, 5, 9))
}

func (s *Set) name(family Family, labels []string) string {
	s.families.LoadOrStore(family, nil)
	if len(labels) == 0 {
		return family.Name
	}
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, fmt.Sprintf(`%s="%s"`, labels[i], labelEscapes.Replace(labels[i+1])))
	}
	return family.Name + "{" + strings.Join(pairs, ",") + "}"
}

// text fills in the lines of help, which the library leaves blank.
func (s *Set) text() string {
	var text strings.Builder
	s.series.WritePrometheus(&text)
	var lines []string
	for key := range s.families.Range {
		family := key.(Family)
		lines = append(lines, "# HELP "+family.Name+"\n", "# HELP "+family.Name+" "+family.Help+"\n")
	}
	return strings.NewReplacer(lines...).Replace(text.String())
}

// Handler serves the set that is current at each scrape, and Go's process metrics.
func Handler(current func() *Set) http.Handler {
	victoria.ExposeMetadata(true)
	scrapes := make(chan struct{}, maxScrapes)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		select {
		case scrapes <- struct{}{}:
			defer func() { <-scrapes }()
		default:
			http.Error(w, fmt.Sprintf("%d scrapes are under way; try again later", maxScrapes), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		fmt.Fprint(w, current().text())
		victoria.WriteProcessMetrics(w)
		victoria.WriteFDMetrics(w)
	})
}
