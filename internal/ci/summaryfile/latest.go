package summaryfile

import (
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// Listed returns the files of summaries that this build can read, the oldest first.
func Listed(in manifest.Contents) (files []manifest.Derived) {
	for _, derived := range in.Derived {
		if derived.Kind == kind && derived.Version == version.Build() {
			files = append(files, derived)
		}
	}
	return files
}

// Latest returns a reader that holds those of a snapshot's runs which its last few files summarise. It does not open the
// snapshot, so only RememberHeld can be asked of it. It reports false if a file is damaged.
func Latest(dir string, files []manifest.Derived, runs []providers.Key) (trend.Reader, bool) {
	c := contents{rows: map[providers.Key]row{}}
	for _, derived := range files {
		source := snapshot.OpenDerived(dir, derived)
		if source == nil {
			return trend.Reader{}, false
		}
		f, err := openFile(source, derived.Bytes)
		source.Close()
		if err != nil {
			return trend.Reader{}, false
		}
		for _, h := range f.heads {
			c.rows[h.key] = row{h, f}
		}
	}
	reader := trend.Reader{Stored: Held{func() contents { return c }}}
	for _, run := range runs {
		if r, found := c.rows[run]; found && r.run.Key != "" {
			reader.Held = append(reader.Held, run)
		}
	}
	return reader, true
}
