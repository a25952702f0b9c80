package version

import (
	"crypto/sha256"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// Build returns 12 hex digits that two programs share only if they were built from the same source. Where the version
// does not vouch for that, they stand for the program's own file.
var Build = sync.OnceValue(func() string {
	identity := String()
	if isUnreleased(identity) {
		path, _ := os.Executable()
		if info, err := os.Stat(path); err == nil {
			identity += fmt.Sprint(" ", info.Size(), " ", info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(identity)))
})

func isUnreleased(version string) bool {
	info, ok := debug.ReadBuildInfo()
	isEdited := ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "vcs.modified", Value: "true"})
	return isEdited || strings.HasSuffix(version, "-dev")
}
