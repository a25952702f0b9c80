package folder

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
)

// AboutName is the file in which a folder describes its run.
const AboutName = "run.json"

// About is what files cannot tell of their run. Any of it may be empty.
type About struct {
	Pipeline      string            `json:"pipeline,omitempty"`
	Branch        string            `json:"branch,omitempty"`
	TargetBranch  string            `json:"targetBranch,omitempty"`
	DefaultBranch string            `json:"defaultBranch,omitempty"`
	Commit        string            `json:"commit,omitempty"`
	BaseCommit    string            `json:"baseCommit,omitempty"`
	Time          providers.Time    `json:"time,omitzero"`
	Result        providers.Outcome `json:"result,omitempty"`
	URL           string            `json:"url,omitempty"`
	// DefaultPipeline counts only where no Pipeline is given at all.
	DefaultPipeline string `json:"-"`
}

// aboutFields are the keys of a run.json, and the flags that stand for them.
var aboutFields = []struct{ name, usage string }{
	{"pipeline", "the `NAME` of the run's pipeline"},
	{"branch", "the `BRANCH` that the run built"},
	{"target-branch", "the `BRANCH` that its pull request would merge into"},
	{"default-branch", "the default `BRANCH` of its repository, if that is neither main nor master"},
	{"commit", "the `COMMIT` that it built"},
	{"base-commit", "the `COMMIT` of the target branch that its pull request was merged onto"},
	{"time", "the `TIME` at which it began"},
	{"result", "its `RESULT`: passed, failed or cancelled"},
	{"url", "the `URL` of its page"},
}

// ParseAbout reads a run.json, and reports every key that is wrong.
func ParseAbout(data []byte) (about About, _ error) {
	var fields map[string]*string
	if err := json.Unmarshal(data, &fields); err != nil {
		return about, unreadableAbout(data, err)
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		errs = append(errs, about.Set(name, *cmp.Or(fields[name], new(""))))
	}
	return about, errors.Join(errs...)
}

// unreadableAbout words the decoder's error for whoever wrote the file.
func unreadableAbout(data []byte, err error) error {
	const form = `it must be a JSON object of texts, such as {"branch": "main"}`
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("it is empty; delete it, or else " + form)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return fmt.Errorf("line %d is not JSON (%w); use straight double quotes, no comments, and no comma after the last entry", line, err)
	}
	return fmt.Errorf("%s: %w", form, err)
}

// Set checks and sets one field. Its name may be in any case, with or without "-" and "_".
func (a *About) Set(name, value string) (err error) {
	switch value = strings.TrimSpace(value); strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name)) {
	case "pipeline":
		a.Pipeline = value
	case "branch":
		a.Branch = value
	case "targetbranch":
		a.TargetBranch = value
	case "defaultbranch":
		a.DefaultBranch = value
	case "commit":
		a.Commit = value
	case "basecommit":
		a.BaseCommit = value
	case "time":
		a.Time, err = providers.ParseMinTime(value)
	case "result":
		a.Result, err = outcomeOf(value)
	case "url":
		a.URL, err = value, checkURL(value)
	default:
		return fmt.Errorf("%.40q is not a key; the keys are pipeline, branch, targetBranch, defaultBranch, commit, baseCommit, "+
			"time, result and url", name)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// outcomeOf reads a result as CI systems spell it.
func outcomeOf(result string) (providers.Outcome, error) {
	switch strings.ToLower(result) {
	case "", "unknown":
		return "", nil
	case "passed", "pass", "success", "succeeded", "successful":
		return providers.Passed, nil
	case "failed", "fail", "failure", "error", "errored", "timed_out", "unstable":
		return providers.Failed, nil
	case "cancelled", "canceled", "aborted":
		return providers.Cancelled, nil
	}
	return "", fmt.Errorf("%.40q is not a result; give passed, failed or cancelled, or leave it out", result)
}

func checkURL(text string) error {
	link, err := url.Parse(text)
	if text != "" && (err != nil || link.Host == "" || link.Scheme != "http" && link.Scheme != "https") {
		return errors.New("it must start with http:// or https://")
	}
	if strings.ContainsAny(text, " <>") {
		return errors.New("it has a space or an angle bracket; write a space as %20")
	}
	return nil
}

// Over returns a, with what it lacks taken from another.
func (a About) Over(other About) About {
	return About{
		Pipeline: cmp.Or(a.Pipeline, other.Pipeline, a.DefaultPipeline), Branch: cmp.Or(a.Branch, other.Branch),
		TargetBranch: cmp.Or(a.TargetBranch, other.TargetBranch), Commit: cmp.Or(a.Commit, other.Commit),
		BaseCommit: cmp.Or(a.BaseCommit, other.BaseCommit), DefaultBranch: cmp.Or(a.DefaultBranch, other.DefaultBranch),
		Time: cmp.Or(a.Time, other.Time), Result: cmp.Or(a.Result, other.Result), URL: cmp.Or(a.URL, other.URL),
	}
}
