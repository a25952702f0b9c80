package citools

import (
	"cmp"
	"math"
	"sort"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	// maxAnswerBytes is passed only by an answer of one row.
	maxAnswerBytes = 5000
	// maxRows is more than fit in an answer.
	maxRows      = 300
	maxNameRunes = 200
	maxGaps      = 3
	// maxGapRunes has room for the command that collects what a snapshot lacks.
	maxGapRunes = 700
)

// Ending closes every answer, with what it lacks and how to go on.
type Ending struct {
	// Complete is false if evidence could not be read. Rows that are only on a later page leave it true.
	Complete bool           `json:"complete"`
	Gaps     providers.Gaps `json:"gaps,omitempty"`
	// MoreGaps counts the kinds of gap that are left out.
	MoreGaps int           `json:"moreGaps,omitempty"`
	Note     string        `json:"note,omitempty"`
	Next     *tools.Action `json:"next,omitempty"`
}

func endingOf(gaps providers.Gaps, notes ...string) Ending {
	end := Ending{Complete: gaps.Complete(), MoreGaps: max(len(gaps)-maxGaps, 0), Note: oneLine(strings.Join(notes, " "), maxGapRunes)}
	for _, gap := range gaps[:len(gaps)-end.MoreGaps] {
		gap.Message = oneLine(gap.Message, maxGapRunes)
		end.Gaps = append(end.Gaps, gap)
	}
	return end
}

// fit returns the answer with the most rows that is small enough. It has a row if there is one, so that paging ends.
func fit[Out any](rows int, with func(rows int) Out) Out {
	isTooLarge := func(rows int) bool {
		data, _ := tools.Marshal(with(rows)) // Our own types always encode.
		return len(data) > maxAnswerBytes
	}
	if rows <= 1 || !isTooLarge(rows) {
		return with(rows)
	}
	return with(max(sort.Search(rows, func(n int) bool { return isTooLarge(n + 1) }), 1))
}

// page returns the rows from an offset on, up to a limit.
func page[Row any](rows []Row, offset, limit int) []Row {
	rows = rows[min(offset, len(rows)):]
	return rows[:min(limit, len(rows))]
}

func oneLine(text string, maxRunes int) string {
	return tools.Clipped(strings.Join(strings.Fields(logtext.Clean(text)), " "), maxRunes)
}

func name(text string) string { return oneLine(text, maxNameRunes) }

func resultOf(outcome providers.Outcome) string { return string(cmp.Or(outcome, providers.Unknown)) }

// secondsOf is nil until both ends are known.
func secondsOf(state providers.State) *int64 {
	if state.Started.IsZero() || state.Finished.Before(state.Started.Time) || !state.Outcome.Ended() {
		return nil
	}
	return new(int64(math.Round(state.Finished.Sub(state.Started.Time).Seconds())))
}

func stamp(at providers.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339)
}
