package collect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/download"
	"github.com/hlx/hlx/providers/helix"
)

// The values of scopes and modes.
const (
	scopeDiagnostic = "diagnostic"
	scopeSuggested  = "suggested"
	scopeAuto       = "auto"
	scopeFailedLogs = "failed-logs"
	scopeSelected   = "selected"
	modeMembers     = "members"
	modeArchive     = "archive"
)

// Options are what Azure DevOps adds to providers.Wants. docs/collect.md explains each under the name of its flag.
type Options struct {
	Plan                            azdo.PlanOptions
	TestAttachmentScope, HelixScope string
	// MaxTestResults is only reported. Zero means that it was not given.
	MaxTestResults     int64
	MaxTestAttachments int64

	DownloadHelixFiles, DownloadArtifactMembers        string
	ArtifactByteScope, ArtifactByteMode                string
	DownloadTestAttachments, DownloadAttachmentMembers string
	AttachmentContentKind                              string
}

// OptionsOf returns the options in wants, and first puts the defaults there if it has none.
func OptionsOf(w *providers.Wants) *Options {
	if w.Own == nil {
		w.Own = &Options{
			Plan:                azdo.PlanOptions{ArtifactPattern: "*", Match: scopeAuto, JobResults: []string{"failed", "canceled"}},
			TestAttachmentScope: scopeDiagnostic, HelixScope: scopeSuggested, MaxTestAttachments: 1000,
			ArtifactByteScope: scopeAuto, ArtifactByteMode: scopeAuto, AttachmentContentKind: scopeAuto,
		}
	}
	return w.Own.(*Options)
}

func bindOptions(w *providers.Wants) []providers.Option {
	o := OptionsOf(w)
	return append([]providers.Option{
		{Name: "test-scope", Value: &w.TestScope, Usage: "test results to take, as `SCOPE`: failed, all or none"},
		choice("test-attachment-scope", &o.TestAttachmentScope, "attachment lists to take, as `SCOPE`",
			scopeDiagnostic, providers.ScopeAll, providers.ScopeNone),
		choice("helix-scope", &o.HelixScope, "Helix evidence to take, as `SCOPE`", scopeSuggested, providers.ScopeNone),
		{Name: "max-test-results", Value: &o.MaxTestResults, Usage: fmt.Sprintf(
			"report `N` as the threshold of test results, in place of %d; it never blocks", manifest.DefaultMaxTestResults)},
		{Name: "max-test-attachments", Value: &o.MaxTestAttachments, Usage: "list the attachments of at most `N` results"},

		{Name: "artifact-pattern", Value: &o.Plan.ArtifactPattern, Usage: "match failed jobs only to artifacts named like `PATTERN`"},
		{Name: "artifact-job-prefix", Value: &o.Plan.ArtifactJobPrefix, Usage: "cut `PREFIX` from artifact names before matching"},
		{Name: "keep-attempt-prefix", Value: &o.Plan.KeepAttemptPrefix, Usage: "keep a leading AttemptN_ on artifact names"},
		choice("match", &o.Plan.Match, "match jobs to artifacts by `STRATEGY`", scopeAuto, "source-id", "normalized-exact", "exact"),
		{
			Name: "job-results", Value: &o.Plan.JobResults, Split: azdo.ParseJobResults,
			Usage: "plan for jobs with a result in this comma `LIST`",
		},
	}, bindDownloads(w, o)...)
}

func bindDownloads(w *providers.Wants, o *Options) []providers.Option {
	return []providers.Option{
		{Name: "download-helix-files", Value: &o.DownloadHelixFiles, Usage: "keep failed work items' files named like `PATTERN`"},
		{Name: "download-azdo-artifacts", Value: &w.DownloadArtifacts, Usage: "keep artifacts named like `PATTERN`"},
		{Name: "download-artifact-members", Value: &o.DownloadArtifactMembers, Usage: "keep only the artifacts' members that match `GLOB`"},
		choice("artifact-byte-scope", &o.ArtifactByteScope, "artifacts to download, as `SCOPE`", scopeAuto, scopeFailedLogs, scopeSelected),
		choice("artifact-byte-mode", &o.ArtifactByteMode, "what to keep of them, as `MODE`", scopeAuto, modeMembers, modeArchive),
		{
			Name: "download-test-attachments", Value: &o.DownloadTestAttachments,
			Usage: "keep attachments of runs and failed results named like `PATTERN`",
		},
		{
			Name: "download-attachment-members", Value: &o.DownloadAttachmentMembers,
			Usage: "keep only the members of zip attachments that match `GLOB`",
		},
		choice("attachment-content-kind", &o.AttachmentContentKind, "label attachments as `KIND`", scopeAuto, "logs", "binlog", "dump", "other"),
		{Name: "max-file-bytes", Value: &w.MaxFileBytes, IsSize: true, Usage: "skip Helix files over `N` bytes"},
		{
			Name: "max-total-stream-bytes", Value: &w.MaxTotalStreamBytes, IsSize: true,
			Usage: "transfer at most `N` bytes of artifacts and attachments",
		},
	}
}

func choice(name string, value *string, usage string, words ...string) providers.Option {
	last := len(words) - 1
	usage = fmt.Sprintf("%s: %s or %s", usage, strings.Join(words[:last], ", "), words[last])
	return providers.Option{Name: name, Value: value, Usage: usage, Choices: words}
}

func bindSetOptions(caps *providers.SetCaps) []providers.Option {
	return []providers.Option{
		{Name: "max-definitions", Value: &caps.MaxDefinitions, Usage: "let a name match at most `N` pipelines"},
		{
			Name: "max-set-test-results", Value: &caps.MaxSetTestResults,
			Usage: "skip later test runs once the set has `N` results, unless --test-scope is all",
		},
		{Name: "max-set-test-attachments", Value: &caps.MaxSetTestAttachments, Usage: "list the attachments of at most `N` results of the set"},
	}
}

func checkOptions(w *providers.Wants) error {
	o := OptionsOf(w)
	return errors.Join(
		download.Selection{MemberGlob: o.DownloadArtifactMembers}.Validate(),
		download.Selection{MemberGlob: o.DownloadAttachmentMembers}.Validate(),
		o.Plan.Validate(), o.checkCombinations(),
	)
}

// testEvidence has the artifacts too, since a baseline opens one only for its test reports.
var testEvidence = []*providers.Class{
	azdo.ClassTestRuns, azdo.ClassTestResults, azdo.ClassTestResult, azdo.ClassArtifact, azdo.ClassArtifactCatalog, azdo.ClassArtifactMember,
}

func excludedBy(w *providers.Wants, ref providers.Ref) string {
	switch {
	case w.LogScope == providers.ScopeNone && ref.Class == azdo.ClassLog:
		return "log-scope"
	case w.TestScope == providers.ScopeNone && slices.Contains(testEvidence, ref.Class):
		return "test-scope"
	case OptionsOf(w).HelixScope == providers.ScopeNone && ref.Key().Provider() == helix.Provider:
		return "helix-scope"
	}
	return ""
}

func (o *Options) checkCombinations() error {
	switch {
	case o.ArtifactByteMode == modeArchive && o.DownloadArtifactMembers != "":
		return errors.New("--artifact-byte-mode archive takes whole archives, and --download-artifact-members picks members; give one of them")
	case o.DownloadAttachmentMembers != "" && o.DownloadTestAttachments == "":
		return errors.New("--download-attachment-members needs --download-test-attachments to pick the attachments, such as '*.zip'")
	case o.DownloadHelixFiles != "" && o.HelixScope == providers.ScopeNone:
		return errors.New("--download-helix-files takes files of failed work items, which --helix-scope none leaves out; give one of them")
	}
	return nil
}
