package download

import (
	"cmp"
	"encoding/json"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// Outcome says what became of a target or member.
type Outcome string

// The outcomes. Cached means that no byte was transferred.
const (
	OK      Outcome = "ok"
	Cached  Outcome = "cached"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// The reasons for a skip.
const (
	SelectionRequired = "selection_required"
	// PlanningDeferred means that a byte budget would be passed.
	PlanningDeferred = "planning_deferred"
	UnsupportedType  = "unsupported_type"
)

// Number is an id or a limit that is written as null when 0.
type Number int64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if n == 0 {
		return []byte("null"), nil
	}
	return json.Marshal(int64(n))
}

// Result is what the rows of targets and of members share.
type Result struct {
	Outcome     Outcome           `json:"outcome"`
	LocalPath   tools.Null        `json:"localPath"`
	CacheKey    tools.Null        `json:"cacheKey"`
	Bytes       *int64            `json:"bytes"`
	SHA256      tools.Null        `json:"sha256"`
	Delivery    *delivery.Receipt `json:"delivery"`
	Error       *providers.Error  `json:"error"`
	Skip        tools.Null        `json:"skip"`
	SkipMessage string            `json:"skipMessage,omitempty"`
}

// Kept reports whether the bytes are there.
func (r Result) Kept() bool { return r.Outcome == OK || r.Outcome == Cached }

// Member is the row of one archive member.
type Member struct {
	MemberPath string `json:"memberPath"`
	Result
}

// Summary is a target's row without its members. With members, its outcome and its error or skip are those of the
// first that failed, else of the first that was skipped, and its bytes are those of all that were kept.
type Summary struct {
	Provider     string     `json:"provider"`
	BuildID      Number     `json:"buildId"`
	RunID        Number     `json:"runId"`
	ResultID     Number     `json:"resultId"`
	SubResultID  int64      `json:"subResultId,omitempty"`
	Scope        tools.Null `json:"scope"`
	ArtifactID   Number     `json:"artifactId"`
	AttachmentID Number     `json:"attachmentId"`
	Name         string     `json:"name"`
	Result
	ContentType tools.Null `json:"contentType"`
	Format      string     `json:"format"`
	ContentKind string     `json:"contentKind"`
	Source      *Source    `json:"source"`

	MembersReturned  int  `json:"membersReturned"`
	MembersTotal     int  `json:"membersTotal"`
	MemberOffset     int  `json:"memberOffset"`
	MemberLimit      int  `json:"memberLimit"`
	MembersComplete  bool `json:"membersComplete"`
	MembersTruncated bool `json:"membersTruncated"`
}

// Row is a target's row with a window of its members.
type Row struct {
	Summary
	Members []Member `json:"members"`
}

// Source says where a row's bytes came from.
type Source struct {
	CapturedAt providers.Time `json:"capturedAt"`
	// TransferMode is the way such a selection is fetched when nothing is held.
	TransferMode       string     `json:"transferMode"`
	SourceBytes        int64      `json:"sourceBytes"`
	SourceComplete     bool       `json:"sourceComplete"`
	ArchiveBytes       Number     `json:"archiveBytes"`
	ArchiveSHA256      tools.Null `json:"archiveSha256"`
	CatalogFingerprint tools.Null `json:"catalogFingerprint"`
	ProviderIdentity   string     `json:"providerIdentity"`
	ResumeMode         string     `json:"resumeMode"`
}

// Window is a range of rows.
type Window struct{ Offset, Limit int }

// Holds reports whether the row with that index is in the window.
func (w Window) Holds(index int) bool { return index >= w.Offset && index-w.Offset < w.Limit }

// Listed returns the summary for a row that shows returned members from a window.
func (s Summary) Listed(window Window, returned int) Summary {
	s.MemberOffset, s.MemberLimit, s.MembersReturned = window.Offset, window.Limit, returned
	s.MembersTruncated = returned < s.MembersTotal
	// A catalogue that could not be read has left the members unknown.
	s.MembersComplete = !s.MembersTruncated && (s.Kept() || s.MembersTotal > 0)
	return s
}

func (s Step) newRow(target Target, selection Selection) Row {
	row := Row{Members: []Member{}, Summary: Summary{
		Provider: azdo.Provider, BuildID: Number(target.BuildID), RunID: Number(target.RunID), ResultID: Number(target.ResultID),
		SubResultID: target.SubResultID, Scope: target.scope(), ArtifactID: Number(target.ArtifactID),
		AttachmentID: Number(target.AttachmentID), Name: target.Name, Format: "members",
		ContentKind: contentKindOf(s.ContentKind, cmp.Or(selection.MemberPath, selection.MemberGlob, target.Name)),
	}}
	if selection.Whole() {
		row.Format, row.ContentType = "binary", tools.Null(mediaTypeOf(target.FileName()))
		if target.isArtifact() {
			row.Format = "archive"
		}
	}
	return row
}

// Skip returns the row of a target that is not fetched.
func (s Step) Skip(target Target, selection Selection, reason, message string) Row {
	row := s.newRow(target, selection)
	row.Result = Result{Outcome: Skipped, Skip: tools.Null(reason), SkipMessage: message}
	row.Summary = row.Listed(s.Members, 0)
	return row
}
