package providers

import (
	"context"
	"errors"
)

// Picker is a provider whose own tools give out ids of logs, jobs and artifacts, by which one of them can be read.
type Picker interface {
	// Pick returns a NotMine for what may be another provider's.
	Pick(ctx context.Context, in Evidence, run Locator, part Part) (Picked, error)
}

// Part names one log or file. HasText says that the caller gave the text itself.
type Part struct {
	HasText                               bool
	LogID                                 int64
	Artifact, Member, Job, WorkItem, File string
}

// Picked is an open body, which the caller closes, or the archive that holds the part. It is zero for the caller's text.
type Picked struct {
	Body    Body
	Archive *Archive
}

// ErrWhichPart refuses a Part that names nothing, or several things.
var ErrWhichPart = errors.New("give exactly one of: text; run with logId; run with artifactName and memberPath; jobId with workItem")

// Pick asks each provider in turn.
func (s Set) Pick(ctx context.Context, in Evidence, run Locator, part Part) (Picked, error) {
	for _, provider := range s {
		if picker, ok := provider.(Picker); ok {
			picked, err := picker.Pick(ctx, in, run, part)
			if !errors.As(err, new(NotMine)) {
				return picked, err
			}
		}
	}
	if part != (Part{HasText: true}) {
		return Picked{}, ErrWhichPart
	}
	return Picked{}, nil
}
