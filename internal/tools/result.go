package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
)

// Encode writes a value and a line feed, leaving <, > and & readable. Without an indent it is compact.
func Encode(w io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

// Marshal encodes a result compactly.
func Marshal(value any) ([]byte, error) {
	var buffer bytes.Buffer
	err := Encode(&buffer, value, "")
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}

// Reply is an answer as it is sent.
type Reply struct {
	Text   string
	IsJSON bool
}

// ReplyOf encodes what a call returned, and passes its error on. With an error there is a reply only for a Failed, and
// that is JSON.
func ReplyOf(result any, err error) (Reply, error) {
	text, isText := result.(Text)
	switch failed := AsFailed(err); {
	case failed != nil:
		result = failed.Answer
	case err != nil:
		return Reply{}, err
	case isText:
		return Reply{Text: string(text)}, nil
	}
	data, unwritable := Marshal(result)
	if unwritable != nil {
		return Reply{}, unwritable
	}
	return Reply{Text: string(data), IsJSON: true}, err
}

// mustMarshal is for values of our own types, which always encode.
func mustMarshal(value any) json.RawMessage {
	data, err := Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Null is a string that is written as null when empty.
type Null string

// MarshalJSON implements json.Marshaler.
func (n Null) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return Marshal(string(n))
}

// Budget is the size that a whole tool result may have.
type Budget struct {
	// Requested is the caller's maxResponseBytes, and Effective what is left of it after clamping and framing.
	Requested, Effective int
}

const (
	minResponseBytes = 8192
	maxResponseBytes = 16384
	framingBytes     = 256
)

// NewBudget clamps a caller's maxResponseBytes.
func NewBudget(requested int) Budget {
	return Budget{Requested: requested, Effective: min(max(requested, minResponseBytes), maxResponseBytes) - framingBytes}
}

// Fits measures a result as MCP sends it: once as text and once as structured content.
func (b Budget) Fits(result any) bool {
	const envelope = len(`{"content":[{"type":"text","text":}],"structuredContent":}`)
	data := mustMarshal(result)
	if 2*len(data) > b.Effective {
		return false
	}
	text, _ := json.Marshal(string(data))
	structured, _ := json.Marshal(data)
	return envelope+len(text)+len(structured) <= b.Effective
}

// ShortDuration writes 45s, 3m 5s, 3m, 1h 2m or 1h.
func ShortDuration(d time.Duration) string {
	seconds := int64(max(d, 0) / time.Second)
	pair := func(large int64, largeUnit string, small int64, smallUnit string) string {
		if small == 0 {
			return fmt.Sprintf("%d%s", large, largeUnit)
		}
		return fmt.Sprintf("%d%s %d%s", large, largeUnit, small, smallUnit)
	}
	switch {
	case seconds >= 3600:
		return pair(seconds/3600, "h", seconds%3600/60, "m")
	case seconds >= 60:
		return pair(seconds/60, "m", seconds%60, "s")
	default:
		return fmt.Sprintf("%ds", seconds)
	}
}

// ClockDuration writes [d.]hh:mm:ss[.fffffff].
func ClockDuration(d time.Duration) string {
	var text strings.Builder
	d = max(d, 0)
	if days := d / (24 * time.Hour); days > 0 {
		fmt.Fprintf(&text, "%d.", days)
	}
	fmt.Fprintf(&text, "%02d:%02d:%02d", d/time.Hour%24, d/time.Minute%60, d/time.Second%60)
	if ticks := d % time.Second / 100; ticks > 0 {
		fmt.Fprintf(&text, ".%07d", ticks)
	}
	return text.String()
}
