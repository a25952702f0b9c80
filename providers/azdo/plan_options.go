package azdo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// PlanOptions steer NewPlan. The zero value is the default plan.
type PlanOptions struct {
	// ArtifactPattern picks the artifacts to consider, as providers.MatchName reads it.
	ArtifactPattern string
	// ArtifactJobPrefix is cut from an artifact's name before it is compared with a job's.
	ArtifactJobPrefix string
	// KeepAttemptPrefix leaves a leading "Attempt2_" on the name.
	KeepAttemptPrefix bool
	// Match is auto, source-id, normalized-exact or exact.
	Match string
	// JobResults picks the jobs, and is failed and canceled when empty. "none" picks unfinished jobs.
	JobResults []string
}

const (
	matchAuto       = "auto"
	matchSourceID   = "source-id"
	matchNormalized = "normalized-exact"
	matchExact      = "exact"
)

// Validate refuses an unknown Match or job result.
func (o PlanOptions) Validate() error {
	strategies := []string{matchAuto, matchSourceID, matchNormalized, matchExact}
	if !slices.Contains(strategies, o.strategy()) {
		return fmt.Errorf("%.60q is not a way to match artifacts; use one of %s", o.Match, strings.Join(strategies, ", "))
	}
	_, err := ParseJobResults(strings.Join(o.JobResults, ","))
	return err
}

func (o PlanOptions) strategy() string {
	return cmp.Or(strings.ToLower(strings.TrimSpace(o.Match)), matchAuto)
}

// ParseJobResults reads a comma list of timeline results in any case. A blank one means failed and canceled.
func ParseJobResults(csv string) ([]string, error) {
	known := []string{"failed", "canceled", "abandoned", "skipped", "succeededWithIssues", "succeeded", "none"}
	var results []string
	for name := range strings.SplitSeq(csv, ",") {
		name = strings.TrimSpace(name)
		switch i := slices.IndexFunc(known, func(result string) bool { return strings.EqualFold(result, name) }); {
		case name == "":
		case i < 0:
			return nil, fmt.Errorf("%.60q is not a job result; use any of %s", name, strings.Join(known, ", "))
		case !slices.Contains(results, known[i]):
			results = append(results, known[i])
		}
	}
	if len(results) == 0 {
		return []string{"failed", "canceled"}, nil
	}
	return results, nil
}
