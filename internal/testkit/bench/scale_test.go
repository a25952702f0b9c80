package bench

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

// BenchmarkTenTimes collects without latency, which would hide the growth of hlx's own work.
func BenchmarkTenTimes(b *testing.B) {
	collecting := func(b *testing.B, args []string, builds ...*simci.Build) contender {
		_, machine := hlxtest.Simulate(b, simci.Options{}, builds...)
		return afresh(machine, withPeak(machine.With(roomyCache), args...))
	}
	tenTimes(b, "Collect", 3, func(b *testing.B, times int) contender {
		build := runtimeSized(times)
		return collecting(b, collectBuild(build), build)
	})
	tenTimes(b, "AllLogs", 3, func(b *testing.B, times int) contender {
		build := runtimeSized(times)
		return collecting(b, collectBuild(build, "--log-scope", "all"), build)
	})
	tenTimes(b, "Search", 11, func(b *testing.B, times int) contender {
		path := snapshotOf(b, buildsOf(madeUpLogs(587*times, 175_000), 10), "--log-scope", "all")
		return withPeak(hlxtest.Replaying(b, path), "search", "--count", "Pipelines")
	})
	tenTimes(b, "Open", 21, func(b *testing.B, times int) contender {
		builds, tail := ordinaryBuilds(50 * times)
		return withPeak(hlxtest.Replaying(b, snapshotOf(b, builds)), tail...)
	})
	tenTimes(b, "Tail", 21, func(b *testing.B, times int) contender {
		machine, tail := logOfSize(b, int64(times)<<30/10)
		return withPeak(machine, tail...)
	})
	tenTimes(b, "Timeline", 11, func(b *testing.B, times int) contender {
		build := recorded(b)
		build.Timeline.Raw = repeatRecords(build.Timeline.Raw, times)
		path := snapshotOfTimeline(b, build)
		warm, cold := warmTimeline(b, build, path), withPeak(hlxtest.Replaying(b, path), "call", "--arg", fmt.Sprint("buildId=", build.ID), "azdo_timeline")
		return func() sample { return sample{wall: warm().wall, peak: cold().peak} }
	})
}

func tenTimes(b *testing.B, name string, rounds int, at func(b *testing.B, times int) contender) {
	b.Run(name, func(b *testing.B) {
		need(b, "time", "time")
		runs := interleave(rounds, at(b, 10), at(b, 1))
		report(b, "Time", runs[0].wall, runs[1].wall, over(runs[0].wall, runs[1].wall), atMost(11))
		report(b, "Peak memory", runs[0].peak, runs[1].peak, over(runs[0].peak, runs[1].peak), atMost(2))
	})
}

// repeatRecords gives each further copy of a timeline's records ids of its own.
func repeatRecords(raw []byte, times int) []byte {
	var timeline map[string]json.RawMessage
	must(0, json.Unmarshal(raw, &timeline))
	list, ids := timeline["records"], regexp.MustCompile(`("(?:id|parentId)":\s*"[0-9a-f]{8}-)[0-9a-f]{4}`)
	var records []json.RawMessage
	for n := 1; n <= times; n++ {
		var some []json.RawMessage
		must(0, json.Unmarshal(list, &some))
		records, list = append(records, some...), ids.ReplaceAll(list, fmt.Appendf(nil, "${1}%04x", n))
	}
	timeline["records"] = must(json.Marshal(records))
	return must(json.Marshal(timeline))
}
