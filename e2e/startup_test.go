package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
)

var initTrace = regexp.MustCompile(`(?m)^init (\S+) @.* clock, (\d+) bytes, \d+ allocs$`)

// Every command pays for every package's initialisers, and mostly in page faults, so bytes stand in for time.
func TestInitialisersStaySmall(t *testing.T) {
	t.Parallel()
	const (
		eachOfOurs = 32 << 10
		inAll      = 850 << 10
		// The MCP library's server imports this, which compiles five metaschemas, and offers no way to do without it.
		validator = "github.com/santhosh-tekuri/jsonschema/v6"
	)
	trace := hlxtest.NewMachine(t, "GODEBUG=inittrace=1").Run("--version").Exits(0).Stderr
	total := 0
	for _, match := range initTrace.FindAllStringSubmatch(trace, -1) {
		name := match[1]
		bytes, _ := strconv.Atoi(match[2])
		if name != validator {
			total += bytes
		}
		if strings.Contains(name, "/hlx/") && bytes > eachOfOurs {
			t.Errorf("%s allocates %d bytes at start-up; use text.LazyRegexp or sync.OnceValue", name, bytes)
		}
	}
	t.Logf("%d bytes", total)
	if total == 0 || total > inAll {
		t.Errorf("the initialisers allocate %d bytes, and may take %d:\n%s", total, inAll, trace)
	}
}
