package transcript

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hlx/hlx/internal/gitops/secretmask"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// Version is that of the lines that are written, and the newest that is read.
const Version = 1

// These keep a line within maxLineBytes.
const (
	maxArgumentBytes = 1 << 20
	maxMissedKeys    = 1000
)

// Call is one line of a transcript.
type Call struct {
	Version   int        `json:"version"`
	Time      string     `json:"time"`
	Tool      string     `json:"tool"`
	Arguments tools.Args `json:"arguments"`
	// Masked says that something was removed from the arguments, so repeating them may give another answer.
	Masked bool `json:"masked,omitempty"`
	// SnapshotID is empty for a live call.
	SnapshotID string `json:"snapshotId,omitempty"`
	// SHA256 is of the normalised answer, and Bytes the size of the text that the caller got.
	SHA256     string `json:"sha256"`
	Bytes      int64  `json:"bytes"`
	DurationMs int64  `json:"durationMs"`
	ErrorKind  string `json:"errorKind,omitempty"`
	// Missed holds the first of MissedTotal keys.
	Missed      []providers.Key `json:"missed"`
	MissedTotal int             `json:"missedTotal"`

	// Line is where a reader found the call.
	Line int `json:"-"`
}

// Question is the same for calls of one tool with the same arguments.
func (c Call) Question() string {
	arguments, _ := tools.Marshal(c.Arguments) // They were decoded from JSON.
	return c.Tool + " " + string(arguments)
}

// Writer appends to a transcript. Each line is one write to a file in append mode, so goroutines and processes can
// share the file.
type Writer struct {
	file     *os.File
	scrubber *scrub.Scrubber
}

// Append opens a transcript, making it if need be. secrets are masked, besides text that looks like one.
func Append(path string, secrets []string) (*Writer, error) {
	if dir := enclosingSnapshot(path); dir != "" {
		return nil, fmt.Errorf("%s lies inside the snapshot at %s, which never changes; name a file outside it", path, dir)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file; name a file such as calls.jsonl", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := prepare(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Writer{file, scrub.New(scrub.Options{Credentials: secrets})}, nil
}

// enclosingSnapshot returns the snapshot folder that a path leads into, or "".
func enclosingSnapshot(path string) string {
	for path, _ = filepath.Abs(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		if _, err := os.Stat(filepath.Join(path, "evidence.pack")); err == nil {
			return path
		}
	}
	return ""
}

// prepare refuses a file of another kind, and ends a line that an editor or a killed writer left open.
func prepare(file *os.File) error {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	head, last := make([]byte, min(info.Size(), 256)), []byte{0}
	_, headErr := file.ReadAt(head, 0)
	if _, err := file.ReadAt(last, info.Size()-1); err != nil || headErr != nil {
		return errors.Join(err, headErr)
	}
	if head = bytes.TrimLeft(head, "\ufeff \t\r\n"); len(head) > 0 && !bytes.HasPrefix(head, []byte(`{"`)) {
		return fmt.Errorf("%s is not a transcript in UTF-8, so nothing can be added to it; name a new file", file.Name())
	}
	if last[0] != '\n' {
		_, err = file.WriteString("\n")
	}
	return err
}

// Close ends the recording.
func (w *Writer) Close() error { return w.file.Close() }

// ErrNotRecorded is the failure of a call whose line could not be written.
var ErrNotRecorded = errors.New("the call cannot be added to the transcript")

// Intercept is a tools.Env's Intercept. A call that cannot be recorded fails, so that no transcript is silently short.
func (w *Writer) Intercept(ctx context.Context, tool tools.Tool, env *tools.Env, args tools.Args) (any, error) {
	started := time.Now()
	answer := Ask(ctx, tool, env, args)
	call := Call{
		Version: Version, Time: started.UTC().Format(time.RFC3339Nano), Tool: tool.Name, Bytes: int64(len(answer.Text)),
		DurationMs: time.Since(started).Milliseconds(), ErrorKind: answer.ErrorKind, MissedTotal: len(answer.Missed),
		Missed: append([]providers.Key{}, answer.Missed[:min(len(answer.Missed), maxMissedKeys)]...),
	}
	if call.Arguments, call.Masked = w.mask(tool, args); env.Snapshot != nil {
		call.SnapshotID = env.Snapshot.ID
	}
	for i, key := range call.Missed {
		call.Missed[i] = w.maskKey(key)
	}
	normal, err := answer.Normal(context.WithoutCancel(ctx), env.Delivery)
	if call.SHA256 = text.SHA256(normal); err == nil {
		err = w.write(call)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRecorded, err)
	}
	return answer.Result, answer.Err
}

func (w *Writer) write(call Call) error {
	line, err := tools.Marshal(call)
	if err == nil {
		_, err = w.file.Write(append(line, '\n'))
	}
	return err
}

// mask reports whether it changed anything.
func (w *Writer) mask(tool tools.Tool, args tools.Args) (tools.Args, bool) {
	// A client's escapes, such as \u0026, would hide a secret's shape.
	sent, _ := json.Marshal(args)
	value, _ := Decode(bytes.NewReader(sent))
	plain, _ := tools.Marshal(value)
	if len(plain) > maxArgumentBytes {
		return tools.Args{}, true
	}
	scrubbed := w.scrubber.String(string(plain))
	masked, err := tools.ParseArgs([]byte(scrubbed))
	if err != nil {
		return tools.Args{}, true
	}
	hadSecrets := tool.Toolset == infra.Toolset && maskManifests(masked)
	return masked, hadSecrets || scrubbed != string(plain)
}

// maskManifests takes the values of Secrets out of YAML that was pasted into an argument, and reports whether there were any.
func maskManifests(args tools.Args) (found bool) {
	for name, raw := range args {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			continue
		}
		if masked, count := secretmask.Document(text); count > 0 {
			args.Set(name, masked)
			found = true
		}
	}
	return found
}

// maskKey is needed since a key repeats names from the arguments.
func (w *Writer) maskKey(key providers.Key) providers.Key {
	segments := key.Segments()
	for i := range segments {
		segments[i] = w.scrubber.String(segments[i])
	}
	return providers.NewKey(segments...)
}
