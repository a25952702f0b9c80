package dotnetimport

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

const (
	checkedMarker = "hlx:b64:v2:"
	olderMarker   = "hlx:nul-base64\n"
	logMarker     = "\x00raw\n"
)

// decodeValue undoes the wrapping that keeps NUL out of a text column. What only looks wrapped is literal.
func decodeValue(stored []byte) []byte {
	if !isMarked(stored) {
		return stored
	}
	head, encoded, _ := bytes.Cut(stored, []byte("\n"))
	decoded, err := base64.StdEncoding.AppendDecode(nil, encoded)
	switch {
	case err != nil:
	case bytes.HasPrefix(stored, []byte(olderMarker)):
		if bytes.IndexByte(decoded, 0) >= 0 || isMarked(decoded) {
			return decoded
		}
	case strings.EqualFold(string(head), fmt.Sprintf("%s%d:%s", checkedMarker, len(decoded), text.SHA256(decoded))):
		return decoded
	}
	return stored
}

func isMarked(text []byte) bool {
	return bytes.HasPrefix(text, []byte(checkedMarker)) || bytes.HasPrefix(text, []byte(olderMarker))
}

// logText takes the text from a log's value, which the oldest versions wrote as a JSON string.
func logText(value []byte) ([]byte, error) {
	if text, isRaw := bytes.CutPrefix(value, []byte(logMarker)); isRaw || len(value) == 0 {
		return text, nil
	}
	var text string
	err := unmarshal(value, &text)
	return []byte(text), err
}

// unmarshal refuses null, which would pass for an empty value of any type.
func unmarshal(text []byte, into any) error {
	if string(bytes.TrimSpace(text)) == "null" || json.Unmarshal(text, into) != nil {
		return lossDamaged
	}
	return nil
}
