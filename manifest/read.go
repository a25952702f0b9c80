package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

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
	return newReader(r, MaxHeaderBytes).header()
}

// Read reads and checks a whole manifest.
func Read(r io.Reader) (*Manifest, error) {
	m := &Manifest{}
	var err error
	m.Header, m.ByteDownloads, err = Walk(r, func(attempt Attempt) { m.Attempts = append(m.Attempts, attempt) })
	return m, err
}

// Walk reads and checks a whole manifest, handing over one attempt at a time. It returns the header and the byte
// downloads.
func Walk(r io.Reader, visit func(Attempt)) (Header, []json.RawMessage, error) {
	in := newReader(r, MaxBytes)
	header, err := in.header()
	if err != nil {
		return header, nil, err
	}
	var downloads []json.RawMessage
	err = in.membersUntil(wholeChecksumName, func(name string) error {
		switch name {
		case "attempts":
			return in.attempts(visit)
		case "byteDownloads":
			return in.json.Decode(&downloads)
		}
		return in.json.Decode(new(json.RawMessage))
	})
	if err == nil {
		err = in.expect('}')
	}
	if _, rest := in.json.Token(); err == nil && !errors.Is(rest, io.EOF) {
		err = errors.New("the manifest has text after its end")
	}
	return header, downloads, err
}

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

func (in *reader) header() (Header, error) {
	var header Header
	if err := in.expect('{'); err != nil {
		return header, err
	}
	members := map[string]json.RawMessage{}
	walkErr := in.membersUntil(headerChecksumName, func(name string) error {
		var value json.RawMessage
		err := in.json.Decode(&value)
		members[name] = value
		return err
	})
	object, err := json.Marshal(members)
	if err == nil {
		err = json.Unmarshal(object, &header)
	}
	if walkErr != nil {
		return header, walkErr
	}
	return header, unreadable(err)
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
