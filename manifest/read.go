package manifest

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
)

// The limits of reading. A header lists every build and gap; a thousand of each take under a megabyte.
const (
	MaxHeaderBytes = 64 << 20
	MaxBytes       = 2 << 30
)

// ErrAltered means that a manifest is not as it was written. The reader still returns what it parsed.
var ErrAltered = errors.New("the manifest fails its checksum")

// ReadHeader reads and checks a manifest's header, and stops before the attempts.
func ReadHeader(r io.Reader) (Header, error) {
	header, _, err := ReadHeaderAndMark(r)
	return header, err
}

// Bookmark is the end of a header that was read, with the checksum up to there.
type Bookmark struct {
	offset int64
	sum    []byte
}

// ReadHeaderAndMark is ReadHeader for a caller who may want the rest later.
func ReadHeaderAndMark(r io.Reader) (header Header, _ Bookmark, _ error) {
	in := newReader(r, MaxHeaderBytes)
	err := in.header(fieldsOf(&header))
	sum, unsaved := in.sum.hash.(encoding.BinaryMarshaler).MarshalBinary()
	return header, Bookmark{in.hashed, sum}, cmp.Or(err, unsaved)
}

// Read reads and checks a whole manifest.
func Read(r io.Reader) (m *Manifest, err error) {
	m, in := &Manifest{}, newReader(r, MaxBytes)
	if err = in.header(fieldsOf(&m.Header)); err == nil {
		m.ByteDownloads, err = in.rest(func(attempt Attempt) { m.Attempts = append(m.Attempts, attempt) })
	}
	return m, err
}

// Walk checks the rest of the same manifest, which r gives from its start. It hands over one attempt at a time, and
// returns the byte downloads.
func (b Bookmark) Walk(r io.Reader, visit func(Attempt)) ([]json.RawMessage, error) {
	text := logtext.Decode(io.LimitReader(r, MaxBytes))
	if _, err := io.CopyN(io.Discard, text, b.offset); err != nil {
		return nil, unreadable(err)
	}
	// A member stands in for the header, so that the decoder is inside an object.
	const standIn = `{"":""`
	in := &reader{sum: newChecksum(), hashed: int64(len(standIn))}
	in.json = json.NewDecoder(io.MultiReader(strings.NewReader(standIn), io.TeeReader(text, &in.unhashed)))
	err := in.sum.hash.(encoding.BinaryUnmarshaler).UnmarshalBinary(b.sum)
	for tokens := 0; tokens < 3 && err == nil; tokens++ {
		_, err = in.json.Token()
	}
	if err != nil {
		return nil, unreadable(err)
	}
	return in.rest(visit)
}

// fieldsOf points to each field of a header, by its name in JSON. A large set's header is megabytes, which are so
// decoded where they lie.
func fieldsOf(header *Header) map[string]any {
	fields := map[string]any{}
	for field, value := range reflect.ValueOf(header).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = value.Addr().Interface()
	}
	return fields
}

// ignored takes any value.
type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

// reader decodes JSON while hashing the text that it has consumed.
type reader struct {
	json *json.Decoder
	// unhashed is what the decoder has read from offset hashed on.
	unhashed bytes.Buffer
	hashed   int64
	sum      checksum
}

func newReader(r io.Reader, limit int64) *reader {
	in := &reader{sum: newChecksum()}
	text := logtext.Decode(io.LimitReader(r, limit))
	in.json = json.NewDecoder(io.TeeReader(text, &in.unhashed))
	return in
}

func (in *reader) hashConsumed() {
	_, _ = in.sum.Write(in.unhashed.Next(int(in.json.InputOffset() - in.hashed)))
	in.hashed = in.json.InputOffset()
}

func (in *reader) expect(delimiter json.Delim) error {
	token, err := in.json.Token()
	if err == nil && token != delimiter {
		err = fmt.Errorf("found %.40v where %v belongs", token, delimiter)
	}
	return unreadable(err)
}

func unreadable(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the manifest is cut short, or past its size limit")
	}
	if err != nil {
		return fmt.Errorf("the manifest is not the JSON that hlx writes: %w", err)
	}
	return nil
}

// header goes on after a value of the wrong type, since that of a newer format must still give its version.
func (in *reader) header(fields map[string]any) error {
	if err := in.expect('{'); err != nil {
		return err
	}
	var mistyped error
	err := in.membersUntil(headerChecksumName, func(name string) error {
		err := in.json.Decode(cmp.Or[any](fields[name], &ignored{}))
		if errors.As(err, new(*json.UnmarshalTypeError)) {
			mistyped = err
			return nil
		}
		return err
	})
	return cmp.Or(err, unreadable(mistyped))
}

func (in *reader) rest(visit func(Attempt)) (downloads []json.RawMessage, _ error) {
	err := in.membersUntil(wholeChecksumName, func(name string) error {
		switch name {
		case "attempts":
			return in.attempts(visit)
		case "byteDownloads":
			return in.json.Decode(&downloads)
		}
		return in.json.Decode(&ignored{})
	})
	if err == nil {
		err = in.expect('}')
	}
	if _, rest := in.json.Token(); err == nil && !errors.Is(rest, io.EOF) {
		err = errors.New("the manifest has text after its end")
	}
	return downloads, err
}

// membersUntil has decode consume each member's value, up to the named checksum, which it verifies.
func (in *reader) membersUntil(checksumName string, decode func(name string) error) error {
	for {
		in.hashConsumed()
		token, err := in.json.Token()
		if err != nil {
			return unreadable(err)
		}
		name, isMember := token.(string)
		if !isMember {
			return fmt.Errorf("%w: it has no %s", ErrAltered, checksumName)
		}
		if name != checksumName {
			if err := decode(name); err != nil {
				return unreadable(err)
			}
			continue
		}
		var written string
		if err := in.json.Decode(&written); err != nil {
			return unreadable(err)
		}
		if written != in.sum.String() {
			return ErrAltered
		}
		return nil
	}
}

func (in *reader) attempts(visit func(Attempt)) error {
	if err := in.expect('['); err != nil {
		return err
	}
	for in.json.More() {
		var attempt Attempt
		if err := in.json.Decode(&attempt); err != nil {
			return err
		}
		in.hashConsumed()
		visit(attempt)
	}
	return in.expect(']')
}
