package scenario

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/config/yamlfile"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools/transcript"
)

// Recording says what to make a scenario of.
type Recording struct {
	Options
	Transcript, KnownIssues string
	// Output is the file to write. The golden results go in a folder beside it.
	Output string
	Warn   func(string)
}

// GoldenDir returns the folder of the golden results.
func (r Recording) GoldenDir() string {
	return strings.TrimSuffix(r.Output, filepath.Ext(r.Output)) + ".golden"
}

// document is a scenario as it is written.
type document struct {
	Version     int            `yaml:"version"`
	Snapshot    string         `yaml:"snapshot"`
	SnapshotID  string         `yaml:"snapshotId"`
	KnownIssues string         `yaml:"knownIssues,omitempty"`
	Calls       []documentCall `yaml:"calls"`
}

type documentCall struct {
	Tool      string     `yaml:"tool"`
	Arguments *yaml.Node `yaml:"arguments,omitempty"`
	Expect    struct {
		Error  string `yaml:"error,omitempty"`
		Golden string `yaml:"golden,omitempty"`
	} `yaml:"expect"`
}

// Record makes a transcript's calls again and writes their answers as a scenario. It returns the number of calls,
// replaces nothing, and leaves nothing if it fails.
func Record(ctx context.Context, r Recording) (calls int, err error) {
	w, err := openWorld(ctx, r.Snapshot, r.KnownIssues, r.Options)
	if err != nil {
		return 0, err
	}
	defer w.close()
	if fileio.Inside(r.Output, w.snapshot.Dir()) {
		return 0, fmt.Errorf("%s lies inside the snapshot, which never changes; name a file outside it", r.Output)
	}
	file, err := r.claim()
	if err != nil {
		return 0, err
	}
	doc, err := r.answer(ctx, w)
	if err == nil {
		err = doc.write(file)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return 0, errors.Join(err, os.Remove(r.Output), os.RemoveAll(r.GoldenDir()))
	}
	return len(doc.Calls), nil
}

// claim makes the file and the folder, neither of which may exist.
func (r Recording) claim() (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(r.Output), 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(r.Output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		if err = os.Mkdir(r.GoldenDir(), 0o777); err != nil {
			err = errors.Join(err, file.Close(), os.Remove(r.Output))
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s or %s already exists, and a recording never overwrites; delete both, or give another --output", r.Output, r.GoldenDir())
	}
	return file, err
}

func (r Recording) answer(ctx context.Context, w *world) (*document, error) {
	doc := &document{Version: Version, Snapshot: r.relative(r.Snapshot), SnapshotID: w.id, KnownIssues: r.relative(r.KnownIssues)}
	seen := map[string]bool{}
	err := transcript.Read(r.Transcript, r.Warn, func(call transcript.Call) error {
		switch {
		case call.SnapshotID == "":
			return errors.New("the call was answered live, not from a snapshot; replay the snapshot with a new transcript, and record that")
		case call.SnapshotID != w.id:
			return fmt.Errorf("the call was answered from the snapshot %.12s, and %s is %.12s; replay this one with a new transcript, or give --snapshot the other",
				call.SnapshotID, r.Snapshot, w.id)
		case call.ErrorKind == transcript.Cancelled || seen[call.Question()+call.SHA256]:
			return nil
		}
		seen[call.Question()+call.SHA256] = true
		return r.add(ctx, w, doc, call)
	})
	if err == nil && len(doc.Calls) == 0 {
		err = fmt.Errorf("%s has no calls; record some with hlx mcp --transcript", r.Transcript)
	}
	return doc, err
}

func (r Recording) add(ctx context.Context, w *world, doc *document, call transcript.Call) error {
	tool, err := toolsets.All().Find(call.Tool)
	if err != nil {
		return err
	}
	answer, normal, err := w.ask(ctx, tool, call.Arguments)
	if err != nil {
		return err
	}
	if text.SHA256(normal) != call.SHA256 {
		r.Warn(fmt.Sprintf("%s, line %d: %s answers otherwise than it did then, as after a masked argument or with other settings; the scenario expects the present answer",
			r.Transcript, call.Line, tool.Name))
	}
	entry := documentCall{Tool: tool.Name}
	if arguments, _ := transcript.Decode(strings.NewReader(compact(call.Arguments))); len(call.Arguments) > 0 {
		entry.Arguments = nodeOf(arguments)
	}
	if entry.Expect.Error = answer.ErrorKind; answer.Err == nil {
		name := fmt.Sprintf("%03d-%s.json", len(doc.Calls)+1, tool.Name)
		if answer.JSON == nil {
			name = strings.TrimSuffix(name, "json") + "txt"
		}
		entry.Expect.Golden = path.Join(filepath.Base(r.GoldenDir()), name)
		err = os.WriteFile(filepath.Join(r.GoldenDir(), name), []byte(normal), 0o666)
	}
	doc.Calls = append(doc.Calls, entry)
	return err
}

// relative returns a path as seen from the scenario.
func (r Recording) relative(target string) string {
	if target == "" {
		return ""
	}
	dir, _ := filepath.Abs(filepath.Dir(r.Output))
	target, _ = filepath.Abs(target)
	if below, err := filepath.Rel(dir, target); err == nil {
		target = below
	}
	return filepath.ToSlash(target)
}

func (d *document) write(file *os.File) error {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(d), encoder.Close()); err != nil {
		return err
	}
	// A reader takes a no-break space for a plain one. Here each is inside double quotes.
	data := bytes.ReplaceAll(text.Bytes(), []byte("\u00a0"), []byte(`\_`))
	if _, err := yamlfile.Parse(bytes.NewReader(data)); err != nil {
		return fmt.Errorf("a scenario of %d calls could not be read back: %w; split the transcript", len(d.Calls), err)
	}
	_, err := file.Write(data)
	return err
}
