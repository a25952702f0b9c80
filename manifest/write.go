package manifest

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"github.com/hlx/hlx/internal/storage/fileio"
)

// The members that hold the checksum of all that precedes them: one after the header, one at the end.
const (
	headerChecksumName = "headerSha256"
	wholeChecksumName  = "sha256"
)

// checksum hashes text without its white space, so that a manifest survives a change of line ends or indentation.
type checksum struct{ hash hash.Hash }

func newChecksum() checksum { return checksum{sha256.New()} }

func (c checksum) Write(text []byte) (int, error) {
	for word := range bytes.FieldsFuncSeq(text, func(c rune) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }) {
		c.hash.Write(word)
	}
	return len(text), nil
}

func (c checksum) String() string { return hex.EncodeToString(c.hash.Sum(nil)) }

// Encode writes the manifest as indented JSON, an attempt at a time.
func (m *Manifest) Encode(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	out := &encoder{sum: newChecksum()}
	out.w = io.MultiWriter(buffered, out.sum)

	out.text(string(bytes.TrimSuffix(out.marshal(m.withEmptyLists(), ""), []byte("\n}"))))
	out.checksum(headerChecksumName)
	out.text(",\n  \"attempts\": [")
	for i, attempt := range m.Attempts {
		if i > 0 {
			out.text(",")
		}
		out.text("\n    " + string(out.marshal(attempt, "    ")))
	}
	out.text("\n  ]")
	if len(m.ByteDownloads) > 0 {
		out.text(",\n  \"byteDownloads\": " + string(out.marshal(m.ByteDownloads, "  ")))
	}
	out.checksum(wholeChecksumName)
	out.text("\n}\n")
	return errors.Join(out.err, buffered.Flush())
}

func (m *Manifest) withEmptyLists() Header {
	h := m.Header
	h.Command.Argv = orEmpty(h.Command.Argv)
	h.Snapshot.ValidationErrors, h.Snapshot.ValidationWarnings = orEmpty(h.Snapshot.ValidationErrors), orEmpty(h.Snapshot.ValidationWarnings)
	h.IncompleteDetails = orEmpty(h.IncompleteDetails)
	if h.Policy != nil {
		policy := *h.Policy
		policy.RequiredOperations, policy.Retry.Kinds = orEmpty(policy.RequiredOperations), orEmpty(policy.Retry.Kinds)
		h.Policy = &policy
	}
	if h.Redaction.Version != 0 && h.Redaction.Masked == nil {
		h.Redaction.Masked = map[string]int64{}
	}
	return h
}

// encoder keeps its first marshalling error. A write error stays in the bufio.Writer.
type encoder struct {
	w   io.Writer
	sum checksum
	err error
}

func (e *encoder) text(text string) { _, _ = io.WriteString(e.w, text) }

func (e *encoder) checksum(name string) { e.text(fmt.Sprintf(",\n  %q: %q", name, e.sum)) }

func (e *encoder) marshal(value any, indent string) []byte {
	var buffer bytes.Buffer
	plain := json.NewEncoder(&buffer)
	plain.SetEscapeHTML(false)
	plain.SetIndent(indent, "  ")
	if err := plain.Encode(value); e.err == nil {
		e.err = err
	}
	return bytes.TrimSpace(buffer.Bytes())
}

// Save replaces a file with the manifest, atomically, making its folder if need be.
func (m *Manifest) Save(path string) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path+"."+rand.Text()[:8]+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return fileio.Commit(file, path, errors.Join(m.Encode(file), file.Sync()))
}
