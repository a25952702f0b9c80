package triagetools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const maxNoteRunes = 2000

var signatureShape = text.LazyRegexp(`^[0-9a-f]{16}$`)

func parseSignature(text string) (string, error) {
	signature := strings.ToLower(strings.TrimSpace(text))
	if !signatureShape().MatchString(signature) {
		return "", fmt.Errorf("%.40q is not a signature, which is 16 hex digits; %s and extract_failure_signal give them", text, triageTool)
	}
	return signature, nil
}

// FindInput is the input of find_similar_past_failures.
type FindInput struct {
	Signature string `json:"signature" doc:"Of a finding or signal; also finds the same test failing in other ways"`
	Text      string `json:"text" alias:"query,testName,message" doc:"Part of a test's name or of a message"`
	Days      int    `json:"days" default:"0" min:"0" max:"36500" doc:"Only runs of the last days; 0 for all"`
	Limit     int    `json:"limit" default:"5" min:"1" max:"100" doc:"Most similar failures"`
}

// FindOutput is the result of find_similar_past_failures.
type FindOutput struct {
	// Failures has the signature that was asked for first, with no runs if history has never seen it.
	Failures []PastRow `json:"failures"`
	// Omitted counts the similar failures past the limit.
	Omitted  int      `json:"omitted"`
	Warnings []string `json:"warnings,omitempty"`
}

// PastRow is one failure over the runs that history holds.
type PastRow struct {
	Signature     string           `json:"signature"`
	Category      extract.Category `json:"category,omitempty"`
	TestName      string           `json:"testName,omitempty"`
	Message       string           `json:"message,omitempty"`
	Runs          int              `json:"runs"`
	FirstSeen     providers.Time   `json:"firstSeen"`
	LastSeen      providers.Time   `json:"lastSeen"`
	PassedOnRetry int              `json:"passedOnRetry"`
	RecentRuns    []RunRow         `json:"recentRuns"`
	Notes         []history.Note   `json:"notes"`
	NoteCount     int              `json:"noteCount"`
}

// FindSimilar handles find_similar_past_failures.
func FindSimilar(ctx context.Context, env *tools.Env, in FindInput) (FindOutput, error) {
	query := history.Query{Text: strings.TrimSpace(in.Text), Limit: in.Limit}
	if in.Days > 0 {
		query.Since = env.Clock().AddDate(0, 0, -in.Days)
	}
	if strings.TrimSpace(in.Signature) != "" {
		signature, err := parseSignature(in.Signature)
		if err != nil {
			return FindOutput{}, err
		}
		query.Signatures = []string{signature}
	} else if query.Text == "" {
		return FindOutput{}, errors.New("give a signature, or text from a test's name or a message")
	}
	found, err := env.History.Find(ctx, query)
	if err == nil && query.Text == "" && found.Failures[0].Test != "" {
		query.Text = found.Failures[0].Test
		found, err = env.History.Find(ctx, query)
	}
	out := FindOutput{Failures: []PastRow{}, Omitted: found.Omitted, Warnings: found.Warnings}
	for _, past := range found.Failures {
		row := PastRow{
			Signature: past.Signature, Category: past.Category, TestName: past.Test, Message: past.Message, Runs: past.Runs,
			FirstSeen: past.FirstSeen, LastSeen: past.LastSeen, PassedOnRetry: past.RetriesPassed,
			RecentRuns: []RunRow{}, Notes: append([]history.Note{}, past.Notes...), NoteCount: past.NoteCount,
		}
		for _, run := range past.Recent {
			row.RecentRuns = append(row.RecentRuns, runRow(run))
		}
		out.Failures = append(out.Failures, row)
	}
	return out, err
}

// NoteInput is the input of record_triage_note.
type NoteInput struct {
	Signature string `json:"signature" required:"true" doc:"Of a finding or signal"`
	Note      string `json:"note" required:"true" alias:"text" doc:"The cause, the fix or a link; up to 2000 characters"`
	Run       string `json:"run" alias:"buildIdOrUrl,buildId" doc:"The run that it is about"`
}

// NoteOutput is the result of record_triage_note.
type NoteOutput struct {
	Signature string `json:"signature"`
	// Added is false if the signature already had this note.
	Added     bool     `json:"added"`
	NoteCount int      `json:"noteCount"`
	Warnings  []string `json:"warnings,omitempty"`
}

// RecordNote handles record_triage_note.
func RecordNote(ctx context.Context, env *tools.Env, in NoteInput) (out NoteOutput, err error) {
	if out.Signature, err = parseSignature(in.Signature); err != nil {
		return out, err
	}
	note, err := in.note(ctx, env)
	if err != nil {
		return out, err
	}
	query := history.Query{Signatures: []string{out.Signature}, Provider: note.Provider}
	before, err := env.History.Find(ctx, query)
	if err != nil {
		return out, err
	}
	if out.Added, err = env.History.AddNote(ctx, out.Signature, note); err != nil {
		return out, err
	}
	if out.NoteCount, out.Warnings = before.Failures[0].NoteCount, before.Warnings; out.Added {
		out.NoteCount++
	}
	if before.Failures[0].Runs == 0 {
		out.Warnings = append(out.Warnings, "No run in history has this signature. The note is kept for when one does; check the signature if you expected one.")
	}
	return out, nil
}

func (in NoteInput) note(ctx context.Context, env *tools.Env) (history.Note, error) {
	if _, long := logtext.Clip(in.Note, maxNoteRunes); long {
		return history.Note{}, fmt.Errorf("the note is longer than %d characters; shorten it, or link to the rest", maxNoteRunes)
	}
	text := env.Scrubber().String(strings.TrimSpace(logtext.Clean(in.Note)))
	note := history.Note{Text: text, RecordedAt: providers.Time{Time: env.Clock().UTC()}}
	if strings.TrimSpace(in.Run) == "" {
		return note, nil
	}
	located, err := env.Locate(ctx, in.Run, "")
	if err != nil {
		return note, err
	}
	reader, err := env.OpenRun(ctx, located.Key)
	if err == nil {
		note.Run, note.Provider = reader.Run().Address(), located.Key.Provider()
	}
	return note, err
}
