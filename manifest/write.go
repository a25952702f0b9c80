package manifest

import (
	"bufio"
	"bytes"
	"cmp"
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
	"slices"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/providers"
)

// The members that hold the checksum of all that precedes them: one after the header, one at the end.
const (
	headerChecksumName = "headerSha256"
	wholeChecksumName  = "sha256"
)

// checksum hashes text without its white space, so that a manifest survives a change of line ends or indentation.
type checksum struct {
	hash hash.Hash
	kept []byte
}

func newChecksum() checksum { return checksum{sha256.New(), make([]byte, 4096)} }

func (c checksum) Write(text []byte) (int, error) {
	for part := range slices.Chunk(text, len(c.kept)) {
		n := 0
		for _, b := range part {
			if b != ' ' && b != '\t' && b != '\r' && b != '\n' {
				c.kept[n] = b
				n++
			}
		}
		c.hash.Write(c.kept[:n])
	}
	return len(text), nil
}

func (c checksum) String() string { return hex.EncodeToString(c.hash.Sum(nil)) }

// Encode writes the manifest as indented JSON, an attempt at a time.
func (m *Manifest) Encode(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	out := &encoder{sum: newChecksum()}
	out.w = io.MultiWriter(buffered, out.sum)

	out.bytes(bytes.TrimSuffix(out.marshal(m.withEmptyLists(), ""), []byte("\n}")))
	out.checksum(headerChecksumName)
	out.text(",\n  \"attempts\": [")
	parts := m.partsOfRuns()
	for _, attempt := range m.Attempts {
		for ; len(parts) > 0 && parts[0].phase < attempt.Phase; parts = parts[1:] {
			out.part(parts[0], m.Recovery)
		}
		out.attempt(out.marshal(attempt, attemptIndent))
	}
	for _, part := range parts {
		out.part(part, m.Recovery)
	}
	out.text("\n  ]")
	if len(m.ByteDownloads) > 0 {
		out.text(",\n  \"byteDownloads\": " + string(out.marshal(m.ByteDownloads, "  ")))
	}
	out.checksum(wholeChecksumName)
	out.text("\n}\n")
	return errors.Join(out.err, buffered.Flush())
}

// part is the attempts of one run in one phase.
type part struct {
	*section
	frame    []byte
	idPrefix string
}

// partsOfRuns has the order of CompareAttempts, since no member's prefix starts another's.
func (m *Manifest) partsOfRuns() (parts []part) {
	for i, run := range m.Runs {
		for j := range run.sections {
			parts = append(parts, part{&run.sections[j], run.Frame, m.Builds[i].AttemptIDPrefix})
		}
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(a.idPrefix, b.idPrefix)) })
	return parts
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
	// hasAttempt is set after the first. lines and indented are buffers.
	hasAttempt bool
	lines      []byte
	indented   bytes.Buffer
}

const attemptIndent = "    "

func (e *encoder) bytes(text []byte) { _, _ = e.w.Write(text) }

func (e *encoder) text(text string) { e.bytes([]byte(text)) }

func (e *encoder) attempt(indented []byte) {
	if e.hasAttempt {
		e.text(",")
	}
	e.hasAttempt = true
	e.text("\n" + attemptIndent)
	e.bytes(indented)
}

// part only indents most attempts. It decodes the skips, whose recovery was not known when their run was done.
func (e *encoder) part(p part, recovery *providers.Recovery) {
	if e.err == nil {
		e.lines, e.err = decompressor().DecodeAll(p.frame, e.lines[:0])
	}
	if e.err != nil {
		return
	}
	for line := range bytes.Lines(e.lines[p.start:p.end]) {
		if recovery != nil && bytes.Contains(line, []byte(`"skip":{`)) {
			var attempt Attempt
			e.err = cmp.Or(e.err, json.Unmarshal(line, &attempt))
			attempt.OfferRecovery(recovery)
			line = e.marshal(attempt, "")
		}
		e.indented.Reset()
		e.err = cmp.Or(e.err, json.Indent(&e.indented, bytes.TrimSpace(line), attemptIndent, "  "))
		e.attempt(e.indented.Bytes())
	}
}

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
