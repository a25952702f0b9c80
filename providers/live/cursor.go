package live

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"net/http"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	maxTokenPages = 1_000
	// A cursor is stored with every page, so it remembers only the first marks and the latest. A loop that escapes
	// both ends at the page limit.
	firstMarks = 2
	maxMarks   = 32
)

// Cursor is what one page of a list hands to the next.
type Cursor struct {
	Skip  int    `json:"skip,omitempty"`
	Token string `json:"token,omitempty"`
	// Marks are hashes of the tokens and pages seen so far.
	Marks []uint64 `json:"marks"`
	// Provisional carries on to later pages, whose place in the list depends on the earlier ones.
	Provisional bool `json:"provisional,omitempty"`
}

// CursorOf returns what the page before left, which is nothing for the first.
func CursorOf(req providers.Request) (Cursor, error) {
	var c Cursor
	if req.Ref.Page > 0 && json.Unmarshal([]byte(req.Cursor), &c) != nil {
		return c, fmt.Errorf("%s can be fetched only with the cursor of the page before it", req.Ref.Key())
	}
	return c, nil
}

// Encode returns the cursor for a providers.Response.
func (c *Cursor) Encode() string {
	text, _ := json.Marshal(c) // No field can fail to encode.
	return string(text)
}

// Repeats reports whether the list has shown this token or page before, and remembers it.
func (c *Cursor) Repeats(content string) bool {
	hash := fnv.New64a()
	hash.Write([]byte(content))
	if slices.Contains(c.Marks, hash.Sum64()) {
		return true
	}
	if len(c.Marks) >= maxMarks {
		c.Marks = slices.Delete(c.Marks, firstMarks, firstMarks+1)
	}
	c.Marks = append(c.Marks, hash.Sum64())
	return false
}

// Advance returns the cursor of the page that at.Token names, unless the list would never end. noun is the service's
// word for such a token.
func (c *Client) Advance(ref providers.Ref, at Cursor, noun string) (string, error) {
	switch {
	case at.Repeats(noun + " " + at.Token):
		return "", c.BrokenList(ref, "repeated a "+noun)
	case ref.Page+1 >= maxTokenPages:
		return "", c.BrokenList(ref, fmt.Sprintf("sent more than %d pages", maxTokenPages))
	}
	return at.Encode(), nil
}

// BrokenList is the failure of a list whose pages make no sense. what says what the server did.
func (c *Client) BrokenList(ref providers.Ref, what string) error {
	return ref.Errorf(providers.InvalidResponse, "%s: %s %s, so the list cannot be read to its end; try again later",
		Clean(c.Subject(ref)), c.Title, what)
}

var linkEntry = text.LazyRegexp(`(?i)<([^>]*)>[^<]*?;\s*rel\s*=\s*"?([^",;]*)`)

// NextLink returns the next page in a Link header, or "".
func NextLink(header http.Header) string {
	for _, entry := range linkEntry().FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		if slices.Contains(strings.Fields(strings.ToLower(entry[2])), "next") {
			return entry[1]
		}
	}
	return ""
}
