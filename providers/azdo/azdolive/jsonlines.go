package azdolive

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/live"
)

// maxJSONLineBytes bounds one line of a log that arrives as JSON, since each is decoded whole.
const maxJSONLineBytes = 64 << 20

// jsonLines turns {"count":n,"value":["line",…]} into text, a line at a time.
type jsonLines struct {
	io.Closer
	answer  *live.Reply
	budget  *io.LimitedReader
	decoder *json.Decoder
	pending bytes.Buffer

	opened, inValue, sawValue bool
	err                       error
}

func newJSONLines(answer *live.Reply) *jsonLines {
	if mark, _ := answer.Peek(len(live.ByteOrderMark)); bytes.Equal(mark, live.ByteOrderMark) {
		_, _ = answer.Discard(len(mark)) // What has been peeked is there to discard.
	}
	budget := &io.LimitedReader{R: answer}
	return &jsonLines{Closer: answer, answer: answer, budget: budget, decoder: json.NewDecoder(budget)}
}

func (j *jsonLines) Read(p []byte) (int, error) {
	for j.pending.Len() < len(p) && j.err == nil {
		j.budget.N = maxJSONLineBytes
		if done, err := j.step(); err != nil {
			j.err = j.explain(err)
		} else if done {
			j.err = io.EOF
		}
	}
	if j.pending.Len() == 0 {
		return 0, j.err
	}
	return j.pending.Read(p)
}

// step consumes one line, field or bracket.
func (j *jsonLines) step() (done bool, err error) {
	switch {
	case !j.opened:
		j.opened = true
		return false, j.expect('{')
	case j.inValue && j.decoder.More():
		var line string
		if err := j.decoder.Decode(&line); err != nil {
			return false, err
		}
		j.pending.WriteString(line)
		return false, j.pending.WriteByte('\n')
	case j.inValue:
		j.inValue = false
		return false, j.expect(']')
	case j.decoder.More():
		return false, j.field()
	}
	return true, j.finish()
}

func (j *jsonLines) field() error {
	name, err := j.decoder.Token()
	if err != nil {
		return err
	}
	if name != "value" {
		return j.decoder.Decode(new(json.RawMessage))
	}
	j.inValue, j.sawValue = true, true
	return j.expect('[')
}

func (j *jsonLines) finish() error {
	if err := j.expect('}'); err != nil {
		return err
	}
	if !j.sawValue {
		return errors.New("it has no value array")
	}
	if _, err := j.decoder.Token(); err != io.EOF {
		return errors.New("something follows it")
	}
	return nil
}

func (j *jsonLines) expect(bracket json.Delim) error {
	token, err := j.decoder.Token()
	if err == nil && token != bracket {
		return fmt.Errorf("%s is missing", bracket)
	}
	return err
}

// explain prefers the failure of the stream itself to what the decoder made of it.
func (j *jsonLines) explain(cause error) error {
	if err := j.answer.Broken(); err != nil {
		return err
	}
	if j.budget.N == 0 {
		return j.answer.Errorf(providers.InvalidResponse, "sent the log as JSON with a line past the limit of %d MiB", maxJSONLineBytes>>20)
	}
	return j.answer.Errorf(providers.InvalidResponse, "sent the log as JSON that is not a list of lines: %s", j.answer.Clean(cause.Error()))
}
