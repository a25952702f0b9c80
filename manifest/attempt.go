package manifest

import (
	"strings"

	"github.com/hlx/hlx/providers"
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes. A recorded failure replays; a failed attempt left nothing.
const (
	OK              Outcome = "ok"
	Cached          Outcome = "cached"
	RecordedFailure Outcome = "recorded_failure"
	Failed          Outcome = "failed"
	Skipped         Outcome = "skipped"
)

// Attempt is the fetch of one resource or list, or the decision to leave it.
type Attempt struct {
	ID               string             `json:"id"`
	ParentID         string             `json:"parentId,omitempty"`
	Phase            string             `json:"phase"`
	Required         bool               `json:"required"`
	Provider         string             `json:"provider"`
	Operation        string             `json:"operation"`
	Resource         providers.Resource `json:"resource"`
	CacheKey         providers.Key      `json:"cacheKey,omitempty"`
	CompleteCacheKey providers.Key      `json:"completeCacheKey,omitempty"`
	StartedAt        providers.Time     `json:"startedAt"`
	FinishedAt       providers.Time     `json:"finishedAt"`
	DurationMs       int64              `json:"durationMs"`
	// AttemptCount is the most tries that any one request took.
	AttemptCount int     `json:"attemptCount"`
	Outcome      Outcome `json:"outcome"`
	// Bytes is nil if nothing was fetched.
	Bytes  *int64           `json:"bytes"`
	SHA256 string           `json:"sha256,omitempty"`
	Paging *Paging          `json:"paging,omitempty"`
	Error  *providers.Error `json:"error,omitempty"`
	Skip   *Skip            `json:"skip,omitempty"`
}

// Succeeded reports whether the evidence is held.
func (a Attempt) Succeeded() bool { return a.Outcome == OK || a.Outcome == Cached }

// WasRefused reports that the provider denied access.
func (a Attempt) WasRefused() bool { return a.Error != nil && a.Error.Kind == providers.AccessDenied }

// OfferRecovery gives a skip that is a gap the command that closes it.
func (a Attempt) OfferRecovery(recovery *providers.Recovery) {
	if a.Skip != nil && a.Required && a.Skip.Kind != providers.SkipPolicyExcluded && a.Skip.Kind != providers.SkipNoMatches {
		a.Skip.Recovery = recovery
	}
}

// Paging counts the rows of a list. Total is nil if the list was not read to its end.
type Paging struct {
	Returned  int64     `json:"returned"`
	Total     *int64    `json:"total"`
	Offset    int64     `json:"offset"`
	Limit     *int64    `json:"limit"`
	Complete  bool      `json:"complete"`
	Truncated bool      `json:"truncated"`
	Next      *NextPage `json:"next"`
}

// NextPage is where an unfinished list stops.
type NextPage struct {
	Offset int64 `json:"offset"`
}

// Skip says why something was not fetched.
type Skip struct {
	Kind     string              `json:"kind"`
	Message  string              `json:"message"`
	Recovery *providers.Recovery `json:"recovery,omitempty"`
}

// Gap is something that the policy asked for and the evidence lacks.
type Gap struct {
	Code      string       `json:"code"`
	Message   string       `json:"message"`
	Operation string       `json:"operation,omitempty"`
	Resource  *GapResource `json:"resource,omitempty"`
}

// GapResource is what a gap is about. For a gap of a whole set it is instead the command that closes the gap.
type GapResource struct {
	providers.Resource
	Argv          []string `json:"argv,omitempty"`
	Command       string   `json:"command,omitempty"`
	ManifestPath  string   `json:"manifestPath,omitempty"`
	ExecutionHost string   `json:"executionHost,omitempty"`
}

// The gap codes of the collector. The evidence plan adds its own.
const (
	GapFetchFailed         = "fetch_failed"
	GapFetchSkipped        = "fetch_skipped"
	GapTestResultLimit     = providers.SkipTestResultLimit
	GapTestAttachmentLimit = providers.SkipTestAttachmentLimit
	GapBuildChanged        = "build_changed"
	GapCancelled           = "cancelled"
	GapNoPolicy            = "no_policy"
	GapNotImported         = "not_imported"
	GapSetThreshold        = "build_set_threshold"
	GapRecaptureRequired   = "discovery_recapture_required"
	GapInProgress          = "collection_in_progress"
	GapExportFailed        = "snapshot_export_failed"
	GapValidationFailed    = "snapshot_validation_failed"
	GapHardError           = "collector_hard_error"
)

// Tolerated reports whether --allow-incomplete lets a collection with this gap exit 0.
func (g Gap) Tolerated() bool {
	return g.Code == GapFetchSkipped || g.Code == GapTestResultLimit || g.Code == GapTestAttachmentLimit
}

// IsFlaw reports whether the gap describes the run and not its collection, so that collecting again cannot close it.
func (g Gap) IsFlaw() bool { return strings.HasPrefix(g.Code, providers.FlawPrefix) }

// Fatal reports whether the gap is a failure of the collection itself.
func (g Gap) Fatal() bool {
	return g.Code == GapExportFailed || g.Code == GapValidationFailed || g.Code == GapHardError
}

// Summary counts attempts by outcome. Attempted leaves out the skips.
type Summary struct {
	Attempted       int   `json:"attempted"`
	OK              int   `json:"ok"`
	Cached          int   `json:"cached"`
	RecordedFailure int   `json:"recordedFailure"`
	Failed          int   `json:"failed"`
	Skipped         int   `json:"skipped"`
	Bytes           int64 `json:"bytes"`
}

// Plus adds the counts of more attempts.
func (s Summary) Plus(more Summary) Summary {
	return Summary{
		Attempted: s.Attempted + more.Attempted, OK: s.OK + more.OK, Cached: s.Cached + more.Cached,
		RecordedFailure: s.RecordedFailure + more.RecordedFailure, Failed: s.Failed + more.Failed, Skipped: s.Skipped + more.Skipped,
		Bytes: s.Bytes + more.Bytes,
	}
}

// Summarize counts attempts.
func Summarize(attempts []Attempt) Summary {
	counts := map[Outcome]int{}
	var bytes int64
	for _, attempt := range attempts {
		counts[attempt.Outcome]++
		if attempt.Bytes != nil {
			bytes += *attempt.Bytes
		}
	}
	return Summary{
		Attempted: len(attempts) - counts[Skipped], OK: counts[OK], Cached: counts[Cached],
		RecordedFailure: counts[RecordedFailure], Failed: counts[Failed], Skipped: counts[Skipped], Bytes: bytes,
	}
}
