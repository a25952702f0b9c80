package providers

import (
	"fmt"
	"net/url"
	"strings"
)

// MaxKeyBytes bounds an encoded key.
const MaxKeyBytes = 8192

// Key names one whole resource, such as azdo/acme/web/builds/42/logs/9. Its first segment is the provider.
type Key string

// NewKey joins segments, percent-encoding every byte but letters, digits and "-._~,", so that any text survives.
func NewKey(segments ...string) Key {
	key := make([]byte, 0, 128)
	for i, segment := range segments {
		if i > 0 {
			key = append(key, '/')
		}
		key = appendSegment(key, segment)
	}
	return Key(key)
}

func appendSegment(key []byte, segment string) []byte {
	const hex = "0123456789ABCDEF"
	for _, c := range []byte(segment) {
		if isPlain(c) {
			key = append(key, c)
		} else {
			key = append(key, '%', hex[c>>4], hex[c&15])
		}
	}
	return key
}

func isPlain(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._~,", c) >= 0
}

// ParseKey accepts exactly the text that NewKey produces, so that one resource has one spelling.
func ParseKey(text string) (Key, error) {
	if len(text) > MaxKeyBytes {
		return "", fmt.Errorf("a key of %d bytes is past the limit of %d", len(text), MaxKeyBytes)
	}
	key := Key(text)
	if key.Provider() == "" || NewKey(key.Segments()...) != key {
		return "", fmt.Errorf("%.200q is not a key; one looks like azdo/acme/web/builds/42/logs/9", text)
	}
	return key, nil
}

// Segments returns the decoded segments.
func (k Key) Segments() []string {
	segments := strings.Split(string(k), "/")
	for i, segment := range segments {
		if decoded, err := url.PathUnescape(segment); err == nil {
			segments[i] = decoded
		}
	}
	return segments
}

// Provider returns the first segment.
func (k Key) Provider() string {
	provider, _, _ := strings.Cut(string(k), "/")
	return provider
}

// Under reports whether k is prefix or lies below it. Every key is under the empty prefix.
func (k Key) Under(prefix Key) bool {
	rest, found := strings.CutPrefix(string(k), string(prefix))
	return found && (prefix == "" || rest == "" || rest[0] == '/')
}
