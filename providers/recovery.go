package providers

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
)

// SnapshotVariable names the snapshot to replay. A command that collects must run without it.
const SnapshotVariable = "HLX_EVAL_SNAPSHOT"

// Recovery is a command that gets what is missing.
type Recovery struct {
	Kind string `json:"kind"`
	// Argv is without the program's name.
	Argv []string `json:"argv"`
	// Command is Argv quoted for ExecutionHost, which is posix or powershell.
	Command       string `json:"command"`
	ExecutionHost string `json:"executionHost"`
	// UnsetEnvironment names variables under which the command would refuse to run.
	UnsetEnvironment []string `json:"unsetEnvironment,omitempty"`
	// Query is the build query that the command collects, as a query file holds it.
	Query json.RawMessage `json:"query,omitempty"`
	// Replay asks the question again of what the command exports.
	Replay *Replay `json:"replay,omitempty"`
}

// Replay is a command to run under some environment variables.
type Replay struct {
	Environment map[string]string `json:"environment"`
	Argv        []string          `json:"argv"`
}

var (
	barePosix      = lazyRegexp(`^[A-Za-z0-9_./:=,%+-]+$`)
	barePowerShell = lazyRegexp(`^[A-Za-z0-9_./:=\\-]+$`)
	// PowerShell ends a quoted string at typographic quotes too.
	powerShellQuote = lazyRegexp(`['‘’‚‛]`)
)

// NewRecovery quotes argv for this platform's shell.
func NewRecovery(kind string, argv []string) *Recovery {
	host := "posix"
	if runtime.GOOS == "windows" {
		host = "powershell"
	}
	words := []string{"hlx"}
	for _, arg := range argv {
		words = append(words, quote(host, arg))
	}
	return &Recovery{Kind: kind, Argv: argv, Command: strings.Join(words, " "), ExecutionHost: host}
}

func quote(host, arg string) string {
	switch {
	case host == "posix" && barePosix().MatchString(arg), host != "posix" && barePowerShell().MatchString(arg):
		return arg
	case host == "posix":
		return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	default:
		return "'" + powerShellQuote().ReplaceAllString(arg, "$0$0") + "'"
	}
}

// Recollection returns the command that collects what a snapshot lacks. Its folder is named after what seed says of the
// snapshot and the miss, so that it replaces no other snapshot.
func Recollection(argv []string, name string, seed []byte) *Recovery {
	folder := fmt.Sprintf("snapshot-%s-%.4x", name, sha256.Sum256(seed))
	recovery := NewRecovery("live_recollection", append(argv, "--export", folder))
	recovery.UnsetEnvironment = []string{SnapshotVariable}
	return recovery
}

// SetArgv replaces the command.
func (r *Recovery) SetArgv(argv []string) {
	r.Argv, r.Command = argv, NewRecovery(r.Kind, argv).Command
}
