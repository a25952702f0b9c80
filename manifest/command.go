package manifest

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Command is how the collection was started.
type Command struct {
	Name string `json:"name"`
	// Argv is without the program's name, and without secrets.
	Argv    []string `json:"argv"`
	Options *Options `json:"options,omitempty"`
}

// Without returns Argv less the named flags, each of which takes a value, in a form that more flags can follow.
func (c Command) Without(flags ...string) []string {
	var argv []string
	for i := 0; i < len(c.Argv); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(c.Argv[i], "-"), "=")
		if c.Argv[i] == "--" {
			continue
		}
		if !strings.HasPrefix(c.Argv[i], "-") || !slices.Contains(flags, name) {
			argv = append(argv, c.Argv[i])
		} else if !hasValue {
			i++
		}
	}
	return argv
}

// ResumedPath names the snapshot that continues the one at path, given 32 hex digits. A bundle stays a bundle.
func ResumedPath(path, id string) string {
	extension := filepath.Ext(path)
	if !strings.EqualFold(extension, ".zip") {
		extension = ""
	}
	resumedSuffix := regexp.MustCompile(`\.resumed-[0-9a-f]{32}$`)
	return resumedSuffix.ReplaceAllString(strings.TrimSuffix(path, extension), "") + ".resumed-" + id + extension
}
