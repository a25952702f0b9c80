// Package manifest is the account of a collection: what was asked for, what was tried and what is missing. In a
// snapshot it also holds the digests of the other files.
package manifest

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/hlx/hlx/providers"
)

// The kinds of manifest that the collector does not make. Its own are the words of their commands, joined by dots.
const (
	KindGitOps = "hlx.collect.gitops"
	KindImport = "hlx.snapshot.import"
)

// The exit codes of a collection.
const (
	ExitComplete   = 0
	ExitFailed     = 1
	ExitIncomplete = 2
)

// Manifest is the whole document.
type Manifest struct {
	Header
	Attempts []Attempt `json:"attempts"`
	// ByteDownloads holds a report for each artifact or attachment selection.
	ByteDownloads []json.RawMessage `json:"byteDownloads,omitempty"`
	// Runs hold the attempts of the Builds of a set that is being collected. Encode writes those that have a Frame among
	// the Attempts, so a manifest that was read has none.
	Runs []*Run `json:"-"`
}

// Header is everything before the attempts. Opening a snapshot reads no further.
type Header struct {
	// SchemaVersion is 1 for one build without byte downloads, otherwise 2.
	SchemaVersion int    `json:"schemaVersion"`
	Kind          string `json:"kind"`
	ManifestID    string `json:"manifestId"`
	HlxVersion    string `json:"hlxVersion"`
	// GeneratedAt is when the collection began.
	GeneratedAt providers.Time `json:"generatedAt"`
	CompletedAt providers.Time `json:"completedAt,omitzero"`
	Command     Command        `json:"command"`
	Source      *Source        `json:"source,omitempty"`
	Parent      *Parent        `json:"parent,omitempty"`
	Endpoints   Endpoints      `json:"endpoints,omitempty"`
	Auth        Auth           `json:"auth,omitzero"`
	Policy      *Policy        `json:"policy,omitempty"`
	Cache       Cache          `json:"cache"`
	Snapshot    Snapshot       `json:"snapshot"`
	Holdings    Holdings       `json:"holdings,omitzero"`
	Baseline    *Baseline      `json:"baseline,omitempty"`
	Redaction   Redaction      `json:"redaction,omitzero"`
	// Complete means that there are no gaps.
	Complete          bool  `json:"complete"`
	ExitCode          int   `json:"exitCode"`
	IncompleteDetails []Gap `json:"incompleteDetails"`
	// Recovery continues a collection that has gaps.
	Recovery *providers.Recovery `json:"recovery,omitempty"`
	// Running lists the records that had not ended. They are not gaps.
	Running []providers.RunningRecord `json:"running,omitempty"`
	Summary Summary                   `json:"summary"`
	// Builds are the members of a set that were collected.
	Builds []Member `json:"builds,omitzero"`
}

// Parent is the snapshot that a fill began with. The header's kind, command, source and policy remain those of the
// first collection.
type Parent struct {
	ID          string         `json:"id"`
	ManifestID  string         `json:"manifestId"`
	CollectedAt providers.Time `json:"collectedAt"`
	FilledBy    Command        `json:"filledBy"`
}

// CollectedAt is the time that a replay's clock shows. A fill does not move it.
func (h Header) CollectedAt() providers.Time {
	if h.Parent != nil {
		return h.Parent.CollectedAt
	}
	if h.CompletedAt.IsZero() {
		return h.GeneratedAt
	}
	return h.CompletedAt
}

// WasCancelled reports that the collection was told to stop.
func (h Header) WasCancelled() bool {
	return slices.ContainsFunc(h.IncompleteDetails, func(gap Gap) bool { return gap.Code == GapCancelled })
}

// Source is the build or query that was asked for. What only a build's record can tell is absent if that was not
// readable.
type Source struct {
	Provider string `json:"provider"`
	Org      string `json:"org,omitempty"`
	Project  string `json:"project,omitempty"`
	// Repo is set for GitHub, where the build is a run and its definition a workflow.
	Repo           string `json:"repo,omitempty"`
	BuildID        int64  `json:"buildId,omitempty"`
	BuildURL       string `json:"buildUrl,omitempty"`
	DefinitionID   int64  `json:"definitionId,omitempty"`
	DefinitionName string `json:"definitionName,omitempty"`
	Status         string `json:"status,omitempty"`
	Result         string `json:"result,omitempty"`
	SourceBranch   string `json:"sourceBranch,omitempty"`
	SourceVersion  string `json:"sourceVersion,omitempty"`
	SetSource
}

// Endpoints are the base URLs of the services that were read, by the first segment of their keys.
type Endpoints map[string]string

// Auth says as whom each service was read.
type Auth map[string]Identity

// Partition is the cache partition by which the first release knew a whole snapshot.
func (a Auth) Partition() string { return a["azdo"].CachePartition }

// Partitions lists the cache partition of every provider. The first two are those that the first release knew.
func (a Auth) Partitions() []string {
	partitions := []string{a.Partition(), a["github"].CachePartition}
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if name != "azdo" && name != "github" && a[name].CachePartition != "" {
			partitions = append(partitions, a[name].CachePartition)
		}
	}
	return partitions
}

// Identity describes a credential. That of a provider's further service, such as Helix, has only its Path.
type Identity struct {
	Path string `json:"path"`
	// CachePartition is "public" or "cache-<8 hex>", and Replay "public" or "snapshot_partition".
	CachePartition string   `json:"cachePartition,omitempty"`
	Replay         string   `json:"replay,omitempty"`
	Warnings       []string `json:"warnings,omitzero"`
}

// Cache is where the collection kept its work.
type Cache struct {
	Root     string `json:"root"`
	EvalMode bool   `json:"evalMode"`
}

// Snapshot describes the export.
type Snapshot struct {
	Exported           bool     `json:"exported"`
	Path               string   `json:"path,omitempty"`
	ManifestPath       string   `json:"manifestPath,omitempty"`
	Validated          bool     `json:"validated"`
	ValidationErrors   []string `json:"validationErrors"`
	ValidationWarnings []string `json:"validationWarnings"`
	Contents
}

// Contents identifies a snapshot's evidence and the files that hold it.
type Contents struct {
	// ID depends only on the keys and on what each holds.
	ID            string `json:"id,omitempty"`
	FormatVersion int    `json:"formatVersion,omitempty"`
	Index         File   `json:"index,omitzero"`
	// Format 1 has one Pack. Format 2 has Packs, and files of Attempts, which it may share with other versions.
	Pack     File   `json:"pack,omitzero"`
	Packs    []File `json:"packs,omitempty"`
	Attempts []File `json:"attempts,omitempty"`
	// Derived lists the files that were computed from the evidence. A reader can do without any of them.
	Derived []Derived `json:"derived,omitempty"`
	// Keys includes the RecordedFailures. RawBytes is the size of the evidence before compression.
	Keys             int64 `json:"keys,omitempty"`
	RecordedFailures int64 `json:"recordedFailures,omitempty"`
	RawBytes         int64 `json:"rawBytes,omitempty"`
}

// StoredBytes is the size of the index and the packs.
func (c Contents) StoredBytes() int64 {
	bytes := c.Index.Bytes + c.Pack.Bytes
	for _, pack := range c.Packs {
		bytes += pack.Bytes
	}
	return bytes
}

// File is one of a snapshot's files.
type File struct {
	Name   string `json:"name"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// Derived is a file that was computed from the evidence, by the rules of one Version of its Kind.
type Derived struct {
	Kind    string `json:"kind"`
	Version string `json:"version"`
	// Input is the SHA-256 of the pack that it describes, if it describes one.
	Input  string `json:"input,omitempty"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// Holdings lists what the evidence is about.
type Holdings struct {
	Builds    []HeldBuild   `json:"builds,omitempty"`
	Runs      []HeldRun     `json:"runs,omitempty"`
	HelixJobs []string      `json:"helixJobs,omitempty"`
	Checkout  *HeldCheckout `json:"checkout,omitempty"`
	// OtherRuns are those of every provider that has no field above.
	OtherRuns []OtherRun `json:"otherRuns,omitempty"`
}

// Baseline is what was taken of other runs for the verdicts on the one that is held. They are held only in part, so
// Holdings does not list them.
type Baseline struct {
	// Limit is the most runs that were asked for.
	Limit  int    `json:"limit"`
	Branch string `json:"branch,omitempty"`
	// Runs are the keys of their records: any of the run's own branch, and then the base's, newest first.
	Runs []providers.Key `json:"runs,omitempty"`
	// LastGreen is the run whose logs of the failed jobs were taken too.
	LastGreen providers.Key `json:"lastGreen,omitempty"`
	// Gaps do not make the collection incomplete.
	Gaps []Gap `json:"gaps,omitempty"`
}

// Holder is a provider that has fields of its own in Holdings.
type Holder interface {
	// Hold lists the record of a run or job, which source holds, from the server at baseURL.
	Hold(ctx context.Context, source providers.Source, record providers.Ref, baseURL string, m *Manifest)
}

// OtherRun is a run whose record, or the failure to get it, is held.
type OtherRun struct {
	Key      providers.Key `json:"key"`
	URL      string        `json:"url,omitempty"`
	Pipeline string        `json:"pipeline,omitempty"`
	Branch   string        `json:"branch,omitempty"`
	Result   string        `json:"result,omitempty"`
}

// HeldCheckout is a GitOps checkout, and the part of a cluster that was collected with it.
type HeldCheckout struct {
	// Path is where it was. Revision is its git commit, which says nothing of edits that were not committed.
	Path     string `json:"path"`
	Revision string `json:"revision,omitempty"`
	// Selector is the name that chose it among a pattern's folders.
	Selector string `json:"selector,omitempty"`
	Files    int    `json:"files"`
	// Withheld counts the files that are listed without their text.
	Withheld   int      `json:"withheld"`
	Context    string   `json:"context,omitempty"`
	Namespaces []string `json:"namespaces,omitempty"`
}

// HeldRun is a run of GitHub Actions whose record, or the failure to get it, is held.
type HeldRun struct {
	Repo       string `json:"repo"`
	RunID      int64  `json:"runId"`
	RunURL     string `json:"runUrl"`
	Workflow   string `json:"workflow,omitempty"`
	Branch     string `json:"branch,omitempty"`
	Status     string `json:"status,omitempty"`
	Conclusion string `json:"conclusion,omitempty"`
}

// HeldBuild is a build whose record, or the failure to get it, is held.
type HeldBuild struct {
	Org            string `json:"org"`
	Project        string `json:"project"`
	ProjectID      string `json:"projectId,omitempty"`
	BuildID        int64  `json:"buildId"`
	BuildURL       string `json:"buildUrl"`
	DefinitionName string `json:"definitionName,omitempty"`
	SourceBranch   string `json:"sourceBranch,omitempty"`
	Status         string `json:"status,omitempty"`
	Result         string `json:"result,omitempty"`
	// Filled marks a build that a fill added. It has no say in what a bare id means.
	Filled bool `json:"filled,omitempty"`
}

// Redaction says what the scrubber changed.
type Redaction struct {
	Version int `json:"version"`
	// SecretShapes is false if only signed queries and hlx's own credentials were removed.
	SecretShapes bool `json:"secretShapes"`
	// Masked counts by rule.
	Masked map[string]int64 `json:"masked"`
	Total  int64            `json:"total"`
	// Binaries counts the files, in archives too, that could not be scrubbed and were kept because they were asked for.
	// Withheld counts those that were left out of test reports' archives.
	Binaries int64 `json:"binaries,omitempty"`
	Withheld int64 `json:"withheld,omitempty"`
}
