// Package settings reads hlx's environment variables, apart from credentials, and names its folders.
package settings

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
)

// DefaultCacheBytes is the cache's size cap unless another is given.
const DefaultCacheBytes = 1 << 30

// The variables that turn on replay, name the file that records calls, and name the config file.
const (
	SnapshotVariable   = providers.SnapshotVariable
	TranscriptVariable = "HLX_TRANSCRIPT"
	ConfigVariable     = "HLX_CONFIG"
)

// Settings are described in docs/configuration.md.
type Settings struct {
	// Snapshot is the folder or bundle to replay, or empty for live calls. Partition is the one it must be of.
	Snapshot, Partition string
	CacheDir            string
	// CacheMaxBytes is 0 when the cache is off.
	CacheMaxBytes    int64
	KeepSecretShapes bool
	NoFileSearch     bool
	Toolsets         string
	// DataDir holds history, and is empty for a user without a home. KnownIssues is a file or folder of rules.
	DataDir, KnownIssues string
	// ConfigFile must exist if it is set. Otherwise a config is looked for in ConfigDir, which is empty without a home.
	ConfigFile, ConfigDir string
	// Transcript is the file to which hlx mcp and hlx call append their calls, or empty.
	Transcript string
	// RepoPath is a GitOps checkout, or a pattern of folders among which RepoName chooses.
	RepoPath, RepoName string
	// GraphifyBin is the name or path of graphify, or empty for that name.
	GraphifyBin string
	// Served is set by a server, whose callers must not reach this machine's files.
	Served bool
	// Warnings name the values that were ignored.
	Warnings []string

	cacheDirChosen bool
}

// Value reads a variable that has no field, such as the address of a service, as Read does the others.
func Value(getenv func(string) string, name string) string { return unquote(getenv(name)) }

// Read takes values as people type them: in any case, with stray spaces or quotes.
func Read(getenv func(string) string) Settings {
	get := func(name string) string { return Value(getenv, name) }
	s := Settings{
		Snapshot: get(SnapshotVariable), Partition: get("HLX_EVAL_AZDO_PARTITION"), Toolsets: get("HLX_TOOLSETS"),
		CacheDir: cacheBase(get), CacheMaxBytes: DefaultCacheBytes,
		DataDir: dataBase(get), KnownIssues: get("HLX_KNOWN_ISSUES"),
	}
	s.RepoPath, s.RepoName, s.GraphifyBin = get("REPO_PATH"), cmp.Or(get("WORKSPACE_REPO_NAME"), get("TARGET_REPO_NAME")), get("GRAPHIFY_BIN")
	s.Transcript = get(TranscriptVariable)
	s.ConfigFile, s.ConfigDir = get(ConfigVariable), configDir(get)
	s.KeepSecretShapes = !s.readBool(get, "HLX_REDACT", true)
	s.NoFileSearch = s.readBool(get, "HLX_DISABLE_FILE_SEARCH", false)
	if text := get("HLX_CACHE_MAX_SIZE_MB"); text != "" {
		if megabytes, err := strconv.ParseInt(text, 10, 64); err == nil && megabytes >= 0 {
			s.CacheMaxBytes = min(megabytes, math.MaxInt64>>21) << 20
		} else {
			s.warnf("HLX_CACHE_MAX_SIZE_MB is ignored: %.40q is not a whole number of megabytes", text)
		}
	}
	return s
}

// unquote also drops the quotes that cmd.exe and env files leave in a value.
func unquote(value string) string {
	value = strings.TrimSpace(value)
	if len(value) >= 2 && value[0] == value[len(value)-1] && strings.ContainsRune(`"'`, rune(value[0])) {
		return value[1 : len(value)-1]
	}
	return value
}

func (s *Settings) readBool(get func(string) string, name string, fallback bool) bool {
	switch text := strings.ToLower(get(name)); text {
	case "":
	case "true", "1", "yes", "on":
		return true
	case "false", "0", "no", "off":
		return false
	default:
		s.warnf("%s is ignored: %.40q is neither true nor false", name, text)
	}
	return fallback
}

func (s *Settings) warnf(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// DeliveryBudget is the share of the cap that evidence files may keep once their pins have expired. 0 is the default.
func (s Settings) DeliveryBudget() int64 { return s.CacheMaxBytes / 4 }
