package collector

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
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

func (c *collection) policy(m *manifest.Manifest) *manifest.Policy {
	required := manifest.Operations(m.Runs, func(run *manifest.Run) string { return run.Required })
	for _, a := range m.Attempts {
		if a.Required {
			required[a.Operation] = true
		}
	}
	p, o := c.Policy, c.options()
	isExplicit := o.MaxTestResults != 0
	o = withDefaults(o)
	return &manifest.Policy{
		RequiredOperations: slices.Sorted(maps.Keys(required)), MaxConcurrency: p.MaxConcurrency,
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

// describe lists the runs that the evidence is about, besides those that the manifest lists already, and what was masked
// in it.
func (c *collection) describe(ctx context.Context, m *manifest.Manifest, taken snapshot.Evidence, masked scrub.Counts) {
	keptShapes := false
	for _, partition := range c.partitions {
		keptShapes = keptShapes || partition.KeepSecretShapes
	}
	m.Redaction = archive.Redaction(masked, !keptShapes)
	listed, lastListed := map[providers.Key]bool{}, providers.Key("")
	for _, record := range m.Overview().RunKeys() {
		listed[record] = true
	}
	records := slices.DeleteFunc(slices.Clone(c.classes), func(class *providers.Class) bool { return !class.Is(recordRoles) })
	for entry, err := range taken.List(ctx, "") {
		if err != nil {
			// The export lists the same evidence, and reports it.
			break
		}
		if listed[entry.Key] {
			lastListed = entry.Key
		}
		if lastListed != "" && entry.Key.Under(lastListed) {
			continue
		}
		if record, other := providers.Resolve(records, entry.Key); other == nil {
			c.hold(ctx, m, taken, record)
		}
	}
	slices.SortStableFunc(m.Holdings.Builds, func(a, b manifest.HeldBuild) int { return cmp.Compare(b.BuildID, a.BuildID) })
	slices.SortStableFunc(m.Holdings.Runs, func(a, b manifest.HeldRun) int { return cmp.Compare(b.RunID, a.RunID) })
	slices.SortFunc(m.Holdings.OtherRuns, func(a, b manifest.OtherRun) int { return cmp.Compare(a.Key, b.Key) })
}

func (c *collection) hold(ctx context.Context, m *manifest.Manifest, taken snapshot.Evidence, record providers.Ref) {
	key := record.Key()
	owner, _ := c.Providers.Of(key)
	if holder, ok := owner.(manifest.Holder); ok {
		holder.Hold(ctx, taken, record, c.partitions[key.Provider()].BaseURL, m)
	} else if record.Class == owner.Spec().Record {
		heading := c.Providers.Index(evidenceOf(taken, taken), providers.Outline).Heading(ctx, key)
		m.Holdings.OtherRuns = append(m.Holdings.OtherRuns, manifest.OtherRun{
			Key: key, URL: heading.URL, Pipeline: heading.Pipeline, Branch: heading.Branch, Result: heading.Result,
		})
	}
}
