package testreport

import (
	"bufio"
	"fmt"
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hlx/hlx/internal/text"
)

const (
	bufferSize     = 32 << 10
	maxDeclaration = 256
)

var (
	declaredEncoding = text.LazyRegexp(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)["']`)
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says. .NET writes such files through a
	// StringWriter.
	unicodeLabel = text.LazyRegexp(`(?i)^(utf|unicode)`)
)

// newXMLReader decodes r by its byte order mark, else by its declaration, else as UTF-8.
func newXMLReader(r io.Reader) (*xmlReader, error) {
	raw := bufio.NewReader(r)
	head, err := raw.Peek(maxDeclaration)
	if err != nil && err != io.EOF {
		return nil, err
	}
	var decoder transform.Transformer = transform.Nop
	if m := declaredEncoding().FindSubmatch(head); m != nil && !unicodeLabel().Match(m[1]) {
		declared, err := htmlindex.Get(string(m[1]))
		if err != nil {
			return nil, fmt.Errorf("the file declares the unknown encoding %q; convert it to UTF-8", m[1])
		}
		decoder = declared.NewDecoder()
	}
	return &xmlReader{in: bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(decoder)), bufferSize)}, nil
}
