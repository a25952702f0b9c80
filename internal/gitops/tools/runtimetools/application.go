package runtimetools

import (
	"cmp"
	"slices"

	"github.com/hlx/hlx/internal/text"
)

// application is what argocd app get prints, as far as the tools read it.
type application struct {
	Metadata struct{ Name string }
	Spec     struct {
		Project     string
		Source      *applicationSource
		Sources     []applicationSource
		Destination Destination
		SyncPolicy  struct{ Automated *struct{ Enabled *bool } }
	}
	Status struct {
		Sync struct {
			Status string
			revised
		}
		Health     health
		Conditions []struct{ Type, Message, LastTransitionTime string }
		Resources  []struct {
			resourceID
			Status          string
			Health          health
			RequiresPruning bool
		}
		OperationState *operation
		History        []struct {
			ID         int
			DeployedAt string
			revised
		}
	}
}

type applicationSource struct{ RepoURL, Path, Chart, TargetRevision string }

type health struct{ Status, Message string }

type resourceID struct{ Group, Kind, Namespace, Name string }

// revised has one revision, or one for each of several sources.
type revised struct {
	Revision  string
	Revisions []string
}

func (r revised) String() string { return cmp.Or(r.Revision, text.Join(", ", r.Revisions...)) }

type operation struct {
	Phase, Message, StartedAt, FinishedAt string
	SyncResult                            struct{ Resources []syncResult }
}

func (o operation) time() string { return cmp.Or(o.FinishedAt, o.StartedAt) }

type syncResult struct {
	resourceID
	Status, Message, HookPhase string
}

// failures returns the resources and hooks that failed, if there was an operation.
func (o *operation) failures() []syncResult {
	if o == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.SyncResult.Resources), func(r syncResult) bool {
		return r.Status != "SyncFailed" && r.HookPhase != "Failed" && r.HookPhase != "Error"
	})
}
