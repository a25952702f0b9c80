package daemon

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachJobIsInOneShardAndTheyAreEven(t *testing.T) {
	t.Parallel()
	var config Config
	for i := range maxJobs {
		config.Jobs = append(config.Jobs, Job{Name: fmt.Sprint("pipeline-", i)})
	}
	for count := uint64(1); count <= 8; count++ {
		taken := map[string]int{}
		for index := range count {
			jobs := config.Only(Shard{index, count}).Jobs
			if even := maxJobs / int(count); len(jobs) < even*2/3 || len(jobs) > even*4/3 {
				t.Errorf("shard %d/%d has %d jobs", index, count, len(jobs))
			}
			for _, job := range jobs {
				taken[job.Name]++
			}
		}
		for _, job := range config.Jobs {
			if taken[job.Name] != 1 {
				t.Errorf("%s is in %d of %d shards", job.Name, taken[job.Name], count)
			}
		}
	}
	if got := len(config.Only(Shard{}).Jobs); got != maxJobs {
		t.Errorf("with no shard there are %d jobs", got)
	}
}

// The indexes were computed apart from this code, by the rule in docs/daemon.md.
func TestAJobsShardNeverChanges(t *testing.T) {
	t.Parallel()
	for name, index := range map[string]uint64{"runtime": 33, "RunTime": 33, "sdk": 190, "b": 946} {
		if !(Shard{index, 1000}).has(name) {
			t.Errorf("%s has left shard %d/1000", name, index)
		}
	}
}

func TestParseShard(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"0/1": "0/1 <nil>", "3/4": "3/4 <nil>", "4/4": "count from 0; the last is 3/4", "0/0": "at least one shard",
		"": "not I/N", "2": "not I/N", "/4": "not I/N", "-1/4": "not I/N", "1/2/3": "not I/N", "1.5/4": "not I/N",
		"$(JOB_COMPLETION_INDEX)/4": "not I/N", "0/99999999999999999999": "not I/N",
	} {
		if got := fmt.Sprintln(ParseShard(text)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", text, got)
		}
	}
}
