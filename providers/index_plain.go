package providers

import "context"

// plainIndex is the Index that needs only what every provider has.
type plainIndex struct {
	provider Provider
	in       Evidence
}

func (plainIndex) Holder(context.Context, Ref) (Key, error) { return "", nil }

func (plainIndex) Tests(Holding) []TestList { return nil }

func (plainIndex) NeverWritten(context.Context, error) bool { return false }

func (x plainIndex) Describe(ctx context.Context, record Ref) (Heading, error) {
	if record.Class != x.provider.Spec().Record {
		return Heading{}, nil
	}
	reader, err := x.provider.Open(ctx, x.in, record.Key())
	if err != nil {
		return Heading{URL: string(record.Key())}, err
	}
	run := reader.Run()
	return Heading{URL: run.Address(), Pipeline: run.Pipeline, Branch: run.Branch, Result: run.Result(), Queued: run.Queued.Time}, nil
}

func (x plainIndex) Logs(ctx context.Context, run Holding, _ func(error) error) (map[Key]LogName, error) {
	if run.Record.Class != x.provider.Spec().Record {
		return nil, nil
	}
	reader, err := x.provider.Open(ctx, x.in, run.Record.Key())
	if err != nil {
		return nil, Optional(err)
	}
	jobs, err := reader.Jobs(ctx, Outline, &Gaps{})
	names := map[Key]LogName{}
	for _, job := range jobs {
		whole := LogName{Path: []string{job.Name}}
		for _, step := range job.Steps {
			if step.Log != nil && (job.Log == nil || job.Log.Key != step.Log.Key) {
				names[step.Log.Key] = LogName{Path: []string{job.Name, step.Name}}
				whole.Repeats = append(whole.Repeats, step.Log.Key)
			}
		}
		if job.Log != nil {
			names[job.Log.Key] = whole
		}
	}
	return names, err
}

func (x plainIndex) Absent(ctx context.Context, run Holding, miss func(error) error) (absent Absent, _ error) {
	logs, err := x.Logs(ctx, run, miss)
	for key := range logs {
		if !run.Has(key) {
			absent.Logs++
		}
	}
	return absent, err
}
