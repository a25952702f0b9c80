package snapshot

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// Problem is something wrong with a snapshot, and what to do about it. It unwraps to a *providers.Error.
type Problem struct {
	Code    string        `json:"code"`
	Message string        `json:"message"`
	Remedy  string        `json:"remedy"`
	Key     providers.Key `json:"key,omitempty"`
}

// The codes of problems.
const (
	CodeNotFound     = "not_found"
	CodeUnreadable   = "unreadable"
	CodeNotASnapshot = "not_a_snapshot"
	CodeNewerFormat  = "newer_format"
	CodeMissingFile  = "missing_file"
	CodeDamaged      = "damaged"
	CodeIncomplete   = "incomplete"
)

const fetchAgain = "download or copy the snapshot again, or collect a new one"

func (p *Problem) Error() string { return p.Message + "; " + p.Remedy }

func (p *Problem) Unwrap() error {
	kind := providers.InvalidResponse
	if p.Code == CodeNotFound {
		kind = providers.NotFound
	}
	return &providers.Error{
		Kind: kind, Provider: providers.LocalProvider, Operation: "read_snapshot", Source: "snapshot",
		Resource: providers.Resource{Key: p.Key}, Message: p.Error(),
	}
}

func damaged(format string, args ...any) *Problem {
	return &Problem{Code: CodeDamaged, Message: fmt.Sprintf(format, args...), Remedy: fetchAgain}
}

func notASnapshot(remedy, format string, args ...any) *Problem {
	return &Problem{Code: CodeNotASnapshot, Message: fmt.Sprintf(format, args...), Remedy: remedy}
}

// problemOf explains a failure to read one of a snapshot's files.
func problemOf(name string, err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	_, isPath := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &Problem{Code: CodeMissingFile, Message: "the snapshot has no " + name, Remedy: "a snapshot needs all its files: " + fetchAgain}
	case isPath && !errors.Is(err, store.ErrCorrupt):
		return &Problem{Code: CodeUnreadable, Message: err.Error(), Remedy: "make the file readable, or copy the snapshot to a local disk"}
	}
	return damaged("%s in the snapshot: %v", name, err)
}

func problemOfKey(key providers.Key, err error) *Problem {
	problem := *problemOf(fmt.Sprintf("%.300s", key), err)
	problem.Key = key
	return &problem
}
