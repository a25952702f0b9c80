package providers

import "context"

// Recollector is a provider that knows which command collects what a snapshot lacks.
type Recollector interface {
	// Recollect returns the run to collect and the command, without --export, or no command if there is none. It
	// repeats the snapshot's own command where it can, so that the new snapshot loses nothing.
	Recollect(ctx context.Context, in Evidence, miss Miss) (run Key, argv []string)
}

// SetCollector is a Lister that knows which command collects every run like one.
type SetCollector interface {
	// SetCommand returns it without --export. It takes the runs of the project that were queued since a time. Of the filter
	// it heeds PipelineID and Branch.
	SetCommand(project Key, filter Filter, since Time) (argv []string)
}

// Miss is a resource that a snapshot lacks, with what the snapshot says of its collection.
type Miss struct {
	Ref
	// Holder is the held run that the resource is known to belong to, if its key names none.
	Holder Key
	// Held lists the snapshot's runs.
	Held []Key
	// Argv is the snapshot's own command, without the flags that say where and for how long it worked.
	Argv []string
	// Subject names the one run that the command collected, where the manifest has its identifiers.
	Subject Resource
	// Scopes are empty for an exported cache.
	Scopes Scopes
}

// Holds reports whether a source yields a resource.
func Holds(ctx context.Context, source Source, ref Ref) bool {
	body, err := source.Open(ctx, ref.Key())
	if err == nil {
		body.Close()
	}
	return err == nil
}

// Scopes say how much of each kind of evidence the policy asked for.
type Scopes struct {
	Logs            string `json:"logs"`
	Tests           string `json:"tests"`
	TestAttachments string `json:"testAttachments"`
	Helix           string `json:"helix"`
}
