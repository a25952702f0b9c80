// Package queryfile reads a query of builds or runs as people write it.
package queryfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// MaxBytes bounds a query file.
const MaxBytes = 1 << 20

// Read returns the normalized query in a JSON file, or for "-" in standard input.
func Read(form *providers.QueryForm, path string) (providers.Query, error) {
	if path == "-" {
		return Parse(form, "standard input", os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the query: %w", err)
	}
	defer file.Close()
	return Parse(form, path, file)
}

// Parse returns the normalized query in a JSON text. Errors begin with name.
func Parse(form *providers.QueryForm, name string, r io.Reader) (providers.Query, error) {
	data, err := io.ReadAll(io.LimitReader(logtext.Decode(r), MaxBytes+1))
	switch {
	case err != nil:
	case len(data) > MaxBytes:
		err = fmt.Errorf("it is past the limit of %d bytes for a query", MaxBytes)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		err = errors.New("it is not UTF-8 text; save it as UTF-8")
	case len(bytes.TrimSpace(data)) == 0:
		err = errors.New("it is empty; a query looks like " + form.Example)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	builder := NewBuilder(form)
	offset, err := parseObject(data, form.Example, builder)
	if err != nil {
		return nil, fmt.Errorf("%s, line %d: %w", name, 1+bytes.Count(data[:offset], []byte("\n")), err)
	}
	normal, err := builder.Finish()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return normal, nil
}

// parseObject returns, with an error, the offset at which it lies.
func parseObject(data []byte, example string, builder *Builder) (offset int64, err error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return max(syntax.Offset-1, 0), fmt.Errorf(
			"this is not JSON (%w); use straight double quotes, no comments, and no comma after the last entry", syntax)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return decoder.InputOffset(), errors.New("a query is one JSON object, such as " + example)
	}
	for decoder.More() {
		key, _ := decoder.Token() // The syntax is known to be good.
		offset = decoder.InputOffset()
		var value any
		if err = decoder.Decode(&value); err == nil {
			err = builder.Set(strings.TrimSpace(fmt.Sprint(key)), value)
		}
		if err != nil {
			return offset, err
		}
	}
	return 0, nil
}
