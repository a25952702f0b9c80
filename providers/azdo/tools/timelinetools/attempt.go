package timelinetools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
)

// AttemptParam is the parameter of the tools that can read a retried build's earlier timelines.
type AttemptParam struct {
	TimelineID string `json:"timelineId" doc:"Read one of earlierAttempts"`
}

// EarlierAttempt is a timeline that a retry replaced.
type EarlierAttempt struct {
	TimelineID string `json:"timelineId"`
	Attempt    int    `json:"attempt"`
	// Jobs names the jobs that were run again, of JobTotal.
	Jobs     []string `json:"jobs"`
	JobTotal int      `json:"jobTotal"`
}

// attempt is one timeline of a build.
type attempt struct {
	azdo.Timeline
	build azdo.Reader
	entry providers.Entry
	// earlier marks a timeline that a retry replaced. It can be a part of the tree, cut off from its root.
	earlier bool
}

func readAttempt(ctx context.Context, env *tools.Env, of azdotools.BuildParam, timelineID string) (attempt, error) {
	build, err := of.Reader(env)
	if err != nil {
		return attempt{}, err
	}
	if timelineID = strings.TrimSpace(timelineID); timelineID != "" && !text.IsGUID(timelineID) {
		return attempt{}, fmt.Errorf("timelineId %.60q is not a GUID; take one from earlierAttempts, or leave it out for the latest attempt", timelineID)
	}
	// The latest timeline is not kept under its id, so only reading it tells whether it is the one asked for.
	read := attempt{build: build}
	read.Timeline, read.entry, err = build.Timeline(ctx, "")
	if timelineID == "" || strings.EqualFold(timelineID, read.ID) {
		return read, err
	}
	read.earlier = true
	read.Timeline, read.entry, err = build.Timeline(ctx, timelineID)
	if err == nil && len(read.Records) == 0 {
		err = build.TimelineRef(timelineID).Errorf(providers.NotFound,
			"build %d has no timeline %s; azdo_timeline lists those it has as earlierAttempts", build.ID, timelineID)
	}
	return read, err
}

// emptyNote says why there are no records, and is "" when there are some.
func (a attempt) emptyNote(ctx context.Context) (string, error) {
	if len(a.Records) > 0 {
		return "", nil
	}
	build, err := a.build.Build(ctx)
	note := whyEmpty(build)
	if failure := providers.AsError(err); failure != nil {
		note = fmt.Sprintf("The timeline is empty, and the build, which may say why, could not be read (%s).", failure.Kind)
	}
	return note, providers.Optional(err)
}

func whyEmpty(build azdo.Build) string {
	var reasons []string
	for _, result := range build.ValidationResults {
		if result.Message != "" {
			reasons = append(reasons, normalize(result.Message))
		}
	}
	switch {
	case len(reasons) > 0:
		return "The timeline is empty. The build's validation reported: " + clip(strings.Join(reasons, "; "), maxLabelRunes)
	case build.Finished():
		return "The timeline is empty: the build ended before any step ran."
	default:
		return "The timeline is empty: no step has started."
	}
}

func (a attempt) earlierAttempts() []EarlierAttempt {
	var attempts []EarlierAttempt
	position := map[string]int{}
	for _, record := range a.Records {
		for _, previous := range record.PreviousAttempts {
			id := strings.ToLower(previous.TimelineID)
			if id == "" || strings.EqualFold(id, a.ID) {
				continue
			}
			if _, seen := position[id]; !seen {
				position[id] = len(attempts)
				attempts = append(attempts, EarlierAttempt{TimelineID: label(id), Attempt: previous.Attempt, Jobs: []string{}})
			}
			if earlier := &attempts[position[id]]; record.Is("Job") {
				earlier.Jobs = append(earlier.Jobs, label(record.Name))
				earlier.JobTotal++
			}
		}
	}
	text.Sort(attempts, func(a, b EarlierAttempt) int {
		return cmp.Or(cmp.Compare(b.Attempt, a.Attempt), cmp.Compare(a.TimelineID, b.TimelineID))
	})
	return attempts
}

// abridge keeps a heavily retried build's attempts from crowding out its records.
func abridge(attempts []EarlierAttempt) []EarlierAttempt {
	const maxAttempts, maxJobs = 5, 3
	attempts = slices.Clone(text.First(attempts, maxAttempts))
	for i := range attempts {
		attempts[i].Jobs = text.First(attempts[i].Jobs, maxJobs)
	}
	return attempts
}
