package checkout

import (
	"context"
	"crypto/sha256"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/secretmask"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// inspect starts on a file that has changed, by learning what it says about the secrets of others.
func (d *disk) inspect(e *entry) {
	e.settled = time.Since(e.info.ModTime()) > settleTime
	if !secretmask.Informs(e.Path) {
		return
	}
	if text, err := d.text(e.Path); err == nil {
		e.facts = secretmask.Inspect(e.Path, text)
	} else {
		e.settled = false
	}
}

func indexSecrets(c *scan) *secretmask.Index {
	var facts []*secretmask.Facts
	for _, e := range c.entries {
		if e.facts != nil {
			facts = append(facts, e.facts)
		}
	}
	return secretmask.NewIndex(facts, c.tree.Follow)
}

// read fills in an entry, and returns its masked text.
func (s *Source) read(d *disk, e *entry) []byte {
	e.File = evidence.File{Path: e.Path}
	original, err := d.text(e.Path)
	if err != nil {
		// A failure to read may pass with no change to the file.
		e.Withheld, e.settled = err.Error(), e.settled && (errors.Is(err, errBinary) || errors.Is(err, errTooLarge))
		return nil
	}
	e.original = sha256.Sum256([]byte(original))
	result := secretmask.File(e.Path, original, e.hints)
	if e.Withheld = result.Withheld; e.Withheld != "" {
		return nil
	}
	masked, scrubbed := s.scrub(result.Text, secretmask.IsYAML(e.Path))
	e.Digest, e.Size, e.Masked = text.SHA256(masked), int64(len(masked)), result.Count+scrubbed
	return []byte(masked)
}

// scrub runs the general scrubber, and counts what it took out.
func (s *Source) scrub(text string, isYAML bool) (scrubbed string, count int) {
	var out strings.Builder
	counts, _ := s.scrubber.Copy(&out, strings.NewReader(text)) // Neither side can fail.
	for _, found := range counts {
		count += int(found)
	}
	if isYAML && count > 0 {
		return secretmask.Requote(out.String()), count
	}
	return out.String(), count
}

// maskOutput also masks the secrets of a rendering's inputs where a program has quoted or copied them.
func (s *Source) maskOutput(j *job, output evidence.Output) (evidence.Output, error) {
	for _, name := range j.inputs {
		if text, err := j.text(name); err == nil {
			j.known = append(j.known, secretmask.File(name, text, j.secrets.Hints(name)).Values...)
		}
	}
	result := secretmask.Rendering(output.Stdout, j.known)
	if result.Withheld != "" {
		return evidence.Output{}, j.ref.Errorf(providers.InvalidResponse, "the rendering of %s %s", j.ref.Path, result.Withheld)
	}
	output.Stdout, _ = s.scrub(result.Text, true)
	output.Stderr, _ = s.scrub(secretmask.Message(s.Relativize(output.Stderr), j.known), false)
	return output, nil
}

// MaskVariables masks, in what tofu or terraform printed, copies of the values that are masked in Terraform's files.
// It takes those of the whole checkout, since a saved plan does not say which files it was made with.
func (s *Source) MaskVariables(ctx context.Context, output evidence.Output) (evidence.Output, error) {
	current, err := s.scan(ctx)
	if err != nil {
		return evidence.Output{}, err
	}
	d, err := s.open()
	if err != nil {
		return evidence.Output{}, err
	}
	defer d.Close()
	var known []string
	for _, e := range current.entries {
		if e.Masked == 0 || !slices.Contains([]string{".tf", ".tofu", ".tfvars"}, path.Ext(strings.TrimSuffix(e.Path, ".json"))) {
			continue
		}
		if text, err := d.text(e.Path); err == nil {
			known = append(known, secretmask.File(e.Path, text, e.hints).Values...)
		}
	}
	output.Stdout, output.Stderr = secretmask.Copies(output.Stdout, known), secretmask.Copies(output.Stderr, known)
	return output, nil
}
