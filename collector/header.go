package collector

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// newManifest says who is collecting from where. Its kind is the command's words joined by dots.
func (c *collection) newManifest(command ...string) *manifest.Manifest {
	command = append([]string{"hlx"}, command...)
	return &manifest.Manifest{Header: manifest.Header{
		SchemaVersion: 1, Kind: strings.Join(command, "."), ManifestID: text.RandomHex(16), HlxVersion: c.Version,
		GeneratedAt: providers.Time{Time: c.started}, Command: manifest.Command{Name: strings.Join(command, " "), Argv: c.cleanArgv()},
		Endpoints: c.endpoints(), Auth: c.auth(), Cache: manifest.Cache{Root: fileio.Absolute(c.cache.Root())},
	}}
}

func (c *collection) endpoints() manifest.Endpoints {
	servers := manifest.Endpoints{}
	for service, partition := range c.partitions {
		if partition.BaseURL != "" {
			servers[service] = partition.BaseURL
		}
	}
	return servers
}

func (c *collection) auth() manifest.Auth {
	auth := manifest.Auth{}
	for service, partition := range c.partitions {
		auth[service] = manifest.Identity{Path: partition.AuthPath}
	}
	for _, read := range c.reads {
		service := read.spec.Name
		identity := auth[service]
		identity.CachePartition, identity.Replay = c.partitions[service].Label, "snapshot_partition"
		if identity.CachePartition == cache.PublicLabel {
			identity.Replay = cache.PublicLabel
		}
		identity.Warnings = append([]string{}, c.authWarnings[service]...)
		auth[service] = identity
	}
	return auth
}

func (c *collection) cleanArgv() []string {
	scrubber := scrub.New(scrub.Options{Credentials: c.Secrets})
	argv := slices.Clone(c.Argv)
	for i, arg := range argv {
		argv[i] = scrubber.String(arg)
	}
	return argv
}

func (c *collection) policy(attempts []manifest.Attempt) *manifest.Policy {
	operations := []string{}
	for _, a := range attempts {
		if a.Required && !slices.Contains(operations, a.Operation) {
			operations = append(operations, a.Operation)
		}
	}
	slices.Sort(operations)
	p, o := c.Policy, c.options()
	isExplicit := o.MaxTestResults != 0
	o = withDefaults(o)
	return &manifest.Policy{
		RequiredOperations: operations, MaxConcurrency: p.MaxConcurrency,
		Retry: manifest.Retry{
			MaxAttempts: p.RetryCount, Kinds: p.RetryKinds,
			InitialDelay: isoDuration(p.RetryInitialDelay), MaxDelay: isoDuration(p.RetryMaxDelay),
		},
		Caps: manifest.Caps{
			MaxTestResults: o.MaxTestResults, MaxTestAttachments: o.MaxTestAttachments,
			MaxFileBytes: o.MaxFileBytes, MaxTotalBytes: p.MaxTotalBytes,
		},
		LogScope: p.LogScope, TestScope: p.TestScope, MaxTestResultsExplicit: isExplicit,
		TestAttachmentScope: o.TestAttachmentScope, HelixScope: o.HelixScope,
	}
}

// isoDuration writes PT2S, PT0.25S or PT1H30M.
func isoDuration(d time.Duration) string {
	text := "PT"
	if hours := d / time.Hour; hours > 0 {
		text += strconv.Itoa(int(hours)) + "H"
	}
	if minutes := d % time.Hour / time.Minute; minutes > 0 {
		text += strconv.Itoa(int(minutes)) + "M"
	}
	if seconds := d % time.Minute; seconds > 0 || d == 0 {
		text += strconv.FormatFloat(seconds.Seconds(), 'f', -1, 64) + "S"
	}
	return text
}
