package buildtools

import (
	"context"
	"fmt"
	"io"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

const maxInlineRows = 20

// Output is the result of azdo_builds.
type Output struct {
	// Results are Rows, or their compact projection.
	Results []any `json:"results"`
	InlineEnvelope
	Next                      *tools.Action     `json:"Next"`
	Recovery                  *tools.Action     `json:"Recovery"`
	Delivery                  *delivery.Receipt `json:"Delivery"`
	RequestedMaxResponseBytes int               `json:"RequestedMaxResponseBytes"`
	EffectiveMaxResponseBytes int               `json:"EffectiveMaxResponseBytes"`
}

// InlineEnvelope is Envelope in the case that MCP clients of the .NET hlx expect.
type InlineEnvelope struct {
	OK                  bool           `json:"Ok"`
	Returned            int            `json:"Returned"`
	Count               int            `json:"Count"`
	Total               *int           `json:"Total"`
	Offset              int            `json:"Offset"`
	Limit               *int           `json:"Limit"`
	NextOffset          *int           `json:"NextOffset"`
	Complete            bool           `json:"Complete"`
	Truncated           bool           `json:"Truncated"`
	Cache               CacheKeys      `json:"Cache"`
	CacheKey            providers.Key  `json:"CacheKey"`
	Note                string         `json:"Note,omitempty"`
	Org                 string         `json:"Org"`
	Project             string         `json:"Project"`
	Query               azdo.QueryEcho `json:"Query"`
	EffectiveQuery      azdo.QueryEcho `json:"EffectiveQuery"`
	ResolvedDefinitions []Definition   `json:"ResolvedDefinitions"`
	CapturedAt          providers.Time `json:"CapturedAt"`
	SourceComplete      bool           `json:"SourceComplete"`
	Scanned             int            `json:"Scanned"`
	Pages               int            `json:"Pages"`
	ViewID              string         `json:"ViewId"`
	QueryHash           string         `json:"QueryHash"`
	Projection          string         `json:"Projection"`
	IncompleteDetails   []string       `json:"IncompleteDetails"`
	ChangedBuilds       []int64        `json:"ChangedBuilds,omitempty"`
	UnreadableBuilds    []int64        `json:"UnreadableBuilds,omitempty"`
}

// Builds is azdo_builds.
func Builds(ctx context.Context, env *tools.Env, in Input) (Output, error) {
	page, err := Find(ctx, env, in)
	if err != nil {
		return Output{}, err
	}
	budget := tools.NewBudget(in.MaxResponseBytes)
	out := Output{
		InlineEnvelope: InlineEnvelope(page.Envelope), Next: page.nextAction(),
		RequestedMaxResponseBytes: budget.Requested, EffectiveMaxResponseBytes: budget.Effective,
	}
	if !in.ToFile() && len(page.Rows) <= maxInlineRows {
		if out.Results = projected(page, Row.inline); budget.Fits(out) {
			return out, nil
		}
	}
	delivered, err := page.Deliver(ctx, env)
	if err != nil {
		return Output{}, err
	}
	// Without its rows this response is never complete. Its receipt says whether the file is.
	page.Returned, page.Count, page.Complete, page.Truncated = 0, 0, false, true
	page.addNote(fmt.Sprintf("The page, with %d builds, is in the evidence file; call Recovery%s.",
		len(page.Rows), delivered.Delivery.OrPath("read Delivery.localPath")))
	out.Results, out.InlineEnvelope = []any{}, InlineEnvelope(page.Envelope)
	out.Delivery, out.Recovery = &delivered.Delivery, delivered.Recovery
	if !budget.Fits(out) {
		// These grow with the query, and the file has them too.
		out.ResolvedDefinitions, out.Cache, out.CacheKey = []Definition{}, CacheKeys{}, ""
		out.Query, out.EffectiveQuery = azdo.QueryEcho{}, azdo.QueryEcho{}
		out.Note += " So are the query and its pipelines."
	}
	return out, nil
}

func (p Page) nextAction() *tools.Action {
	if p.next == nil {
		return nil
	}
	return tools.ActionFor(toolName, *p.next)
}

// Delivered is the way to a page that is kept as an evidence file.
type Delivered struct {
	Delivery delivery.Receipt `json:"delivery"`
	Recovery *tools.Action    `json:"recovery"`
	Next     *NextPage        `json:"next"`
}

// Deliver keeps the page as an evidence file.
func (p Page) Deliver(ctx context.Context, env *tools.Env) (Delivered, error) {
	file := struct {
		Results []any `json:"results"`
		Envelope
		Next *tools.Action `json:"next"`
	}{projected(p, Row.compact), p.Envelope, p.nextAction()}
	receipt, err := env.Delivery.Publish(ctx, delivery.Payload{
		Write:     func(w io.Writer) error { return tools.Encode(w, file, "") },
		MediaType: "application/json", Complete: p.Complete,
		SourceFingerprint: p.ViewID, BackingKey: p.CacheKey, CapturedAt: p.CapturedAt.Time,
	})
	if err != nil {
		return Delivered{}, fmt.Errorf("keep the page of builds as a file: %w", err)
	}
	read := &tools.Action{Tool: "hlx_read_evidence", Arguments: tools.Args{}}
	read.Arguments.Set("evidenceId", receipt.EvidenceID)
	return Delivered{Delivery: receipt, Recovery: read, Next: p.NextPage()}, nil
}
