package filetools

import (
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo/download"
)

// DownloadOutput is the result of both downloads: one page of the report. The whole report is an evidence file of
// the same shape.
type DownloadOutput struct {
	Results []DownloadRow `json:"results"`
	Envelope
}

// DownloadRow is one artifact or attachment.
type DownloadRow struct {
	download.Row
	MemberNext *Next `json:"memberNext"`
}

// Envelope is a report without its rows.
type Envelope struct {
	// OK is false if any transfer failed, on this page or not.
	OK       bool            `json:"ok"`
	Returned int             `json:"returned"`
	Total    int             `json:"total"`
	Offset   int             `json:"offset"`
	Limit    download.Number `json:"limit"`
	// Complete says that everything was kept and that every row and member is shown.
	Complete bool `json:"complete"`
	// Truncated says that some row or member is not shown.
	Truncated bool   `json:"truncated"`
	Next      *Next  `json:"next"`
	ViewID    string `json:"viewId"`
	// Bytes were kept, reused files included. StreamedBytes were transferred, discarded ones included.
	Bytes                     int64             `json:"bytes"`
	StreamedBytes             int64             `json:"streamedBytes"`
	Planning                  Planning          `json:"planning"`
	Headroom                  Headroom          `json:"headroom"`
	Delivery                  *delivery.Receipt `json:"delivery"`
	Continuation              *tools.Action     `json:"continuation"`
	Recovery                  *Recovery         `json:"recovery"`
	Cache                     CacheKeys         `json:"cache"`
	IncompleteDetails         []Detail          `json:"incompleteDetails"`
	Note                      tools.Null        `json:"note"`
	MaxResponseBytes          int               `json:"maxResponseBytes"`
	RequestedMaxResponseBytes int               `json:"requestedMaxResponseBytes"`

	// asFile means that the caller asked for the report as a file.
	asFile bool
}

// Next is the following page of rows or members, both as a position and as a call.
type Next struct {
	Offset       int    `json:"offset"`
	Limit        int    `json:"limit"`
	MemberOffset int    `json:"memberOffset,omitempty"`
	MemberLimit  int    `json:"memberLimit,omitempty"`
	ViewID       string `json:"viewId"`
	tools.Action
}

// Planning counts the artifacts or attachments by outcome, on all pages.
type Planning struct {
	OK      int `json:"ok"`
	Cached  int `json:"cached"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Headroom is what is left of the two total limits, or null where there is none.
type Headroom struct {
	TotalBytes  *int64 `json:"totalBytes"`
	StreamBytes *int64 `json:"streamBytes"`
}

// CacheKeys name the list that the rows came from.
type CacheKeys struct {
	Key         providers.Key `json:"key"`
	CompleteKey providers.Key `json:"completeKey"`
}

// Detail is one reason why files are missing. Code is an error's kind or a skip's reason, and Message the first case.
type Detail struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Count   int    `json:"count"`
}

// Recovery is the call, and the command, that gets what is missing.
type Recovery struct {
	providers.Recovery
	tools.Action
}

// Report implements transcript.Paged.
func (o DownloadOutput) Report() *delivery.Receipt { return o.Delivery }

// ExitCode is the command line's. saved says that the report or the files were copied to where the user asked.
func (o DownloadOutput) ExitCode(saved bool) int {
	switch {
	case !o.OK:
		return 1
	case o.Complete, o.Planning.Skipped == 0 && (saved || o.asFile):
		return 0
	}
	return 2
}

// AddRecoveryFlags appends flags that only the command line knows, such as --output-dir, to the recovery's command.
func (o DownloadOutput) AddRecoveryFlags(flags ...string) {
	if r := o.Recovery; r != nil {
		r.SetArgv(append(r.Argv, flags...))
	}
}
