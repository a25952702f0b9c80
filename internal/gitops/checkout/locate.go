package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

const maxCandidatesNamed = 20

// Locate returns the absolute folder that a path names. Among a pattern's matches it takes the one with a name, or
// else the first. A folder that exists is taken as it is, whatever the characters in its path.
func Locate(pattern, name string) (string, error) {
	if !isFolder(pattern) {
		pattern = strings.TrimSpace(pattern)
	}
	if isFolder(pattern) {
		return filepath.Abs(pattern)
	}
	if !strings.ContainsAny(pattern, "*?[") {
		return "", fmt.Errorf("%s is not a folder; name the top folder of a checkout", pattern)
	}
	matches, err := filepath.Glob(filepath.Clean(pattern))
	if err != nil {
		return "", fmt.Errorf("%s is neither a folder nor a pattern: %w", pattern, err)
	}
	folders := slices.DeleteFunc(matches, func(match string) bool { return !isFolder(match) })
	if len(folders) == 0 {
		return "", fmt.Errorf("%s matches no folder", pattern)
	}
	if chosen, found := choose(folders, strings.TrimSpace(name)); found {
		return filepath.Abs(chosen)
	}
	names := text.Few(text.Map(folders, filepath.Base), maxCandidatesNamed)
	return "", fmt.Errorf("%s matches no folder named %q; set WORKSPACE_REPO_NAME to one of: %s", pattern, name, strings.Join(names, ", "))
}

// choose prefers the exact name to one in another case. Without a name it passes over hidden folders, as a shell's
// star would.
func choose(folders []string, name string) (string, bool) {
	preferences := []func(base string) bool{
		func(base string) bool { return base == name },
		func(base string) bool { return strings.EqualFold(base, name) },
		func(base string) bool { return name == "" && !strings.HasPrefix(base, ".") },
		func(string) bool { return name == "" },
	}
	for _, prefers := range preferences {
		if i := slices.IndexFunc(folders, func(folder string) bool { return prefers(filepath.Base(folder)) }); i >= 0 {
			return folders[i], true
		}
	}
	return "", false
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
