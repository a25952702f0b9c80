package providers

import (
	"encoding/json"
	"fmt"
	"time"
)

// Time is a provider's timestamp. It reads times without a zone as UTC, which time.Time refuses, and writes the
// zero time as null and any other with a numeric offset.
type Time struct{ time.Time }

const timeLayout = "2006-01-02T15:04:05.9999999-07:00"

// String returns the time as it is written in JSON, or "" for the zero time.
func (t Time) String() string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(timeLayout)
}

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(t.String())
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	// A large list has many thousands, and nearly all have a zone.
	if t.Time.UnmarshalJSON(data) == nil && data[0] == '"' {
		t.Time = t.UTC()
		return nil
	}
	var text string
	if err := json.Unmarshal(data, &text); err != nil || text == "" {
		*t = Time{}
		return err
	}
	parsed, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		parsed, err = time.Parse("2006-01-02T15:04:05.999999999", text)
	}
	if err != nil {
		return fmt.Errorf("%.60q is not an ISO 8601 time", text)
	}
	t.Time = parsed.UTC()
	return nil
}
