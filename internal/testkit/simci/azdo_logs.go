package simci

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
)

type logJSON struct {
	LineCount     *int64 `json:"lineCount,omitempty"`
	CreatedOn     string `json:"createdOn,omitempty"`
	LastChangedOn string `json:"lastChangedOn,omitempty"`
	ID            int64  `json:"id"`
	Type          string `json:"type"`
	URL           string `json:"url"`
}

func (c *call) logJSON(b *Build, id int64) logJSON {
	return logJSON{ID: id, Type: Container, URL: c.apiURL(b, "build", "builds", b.ID, "logs", id)}
}

func (c *call) logList(b *Build) reply {
	c.rejectAccept(typeZip)
	logs := maps.Clone(b.Logs)
	ids := slices.Sorted(maps.Keys(logs))
	rows := mapped(ids, func(id int64) logJSON {
		row := c.logJSON(b, id)
		row.CreatedOn, row.LastChangedOn = azdoTime(b.StartTime), azdoTime(b.lastChanged())
		return row
	})
	// Counting reads every log once, which must not hold up an Update.
	return ok(typeJSON, Stream(func(w io.Writer) error {
		for i := range rows {
			rows[i].LineCount = new(logs[rows[i].ID].Lines())
		}
		return Text(encode(listOf(rows))).Copy(w)
	}))
}

// log answers an unknown id, or a start past the end, with an empty success.
func (c *call) log(b *Build) reply {
	c.rejectAccept("application/json")
	log := b.Logs[argID(c.args[1])]
	if first := c.number("startLine"); first > 0 {
		log = lineRange(log, first, math.MaxInt)
	}
	return ok(typeText, log)
}

var errRangeEnded = errors.New("the last line of the range was sent")

// lineRange is lines first to last, counted from 1.
func lineRange(log Content, first, last int) Content {
	return Stream(func(w io.Writer) error {
		err := log.Copy(&lineFilter{w, 1, first, last})
		if errors.Is(err, errRangeEnded) {
			return nil
		}
		return err
	})
}

type lineFilter struct {
	to                io.Writer
	line, first, last int
}

func (f *lineFilter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if f.line > f.last {
			return 0, errRangeEnded
		}
		if f.line >= f.first {
			if _, err := f.to.Write(piece); err != nil {
				return 0, err
			}
		}
		if piece[len(piece)-1] == '\n' {
			f.line++
		}
	}
	return len(p), nil
}
