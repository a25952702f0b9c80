package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools/delivery"
)

func cacheCommand() *cli.Command {
	flags := func() []cli.Flag {
		return []cli.Flag{cacheDirFlag(), jsonFlag("print what the cache holds"), schemaFlag(cacheReport{}, nil)}
	}
	return &cli.Command{
		Name: "cache", Usage: "inspect or empty the cache",
		Subcommands: []*cli.Command{
			{Name: "status", Usage: "show the cache's folder, size and partitions", Flags: flags(), Action: cacheAction(nil, printCacheStatus)},
			{
				Name: "clear", Usage: "empty the cache", Flags: flags(), Action: cacheAction(clearCache, printCleared),
				Description: "Evidence files used in the last 24 hours, a running collection's work and the .NET hlx's files stay.",
			},
		},
	}
}

type cacheReport struct {
	cache.Status
	EvidenceFiles delivery.Usage `json:"evidenceFiles"`
}

// cacheAction makes a change, unless that is nil, and shows what is left.
func cacheAction(change func(*cache.Cache, *delivery.Store) error, text func(screen, cacheReport)) cli.ActionFunc {
	return enveloped(func(c *cli.Context) error {
		s := readSettings(c)
		if err := refuseInReplay(c, s); err != nil {
			return err
		}
		// With the cache turned off, what earlier runs left is still there to show or remove.
		held, err := cache.New(cache.Options{Base: s.CacheDir, MaxBytes: s.CacheMaxBytes})
		if err != nil {
			return err
		}
		defer held.Close()
		files, err := delivery.Under(settings.Layout(s.CacheDir).Delivery)
		if err == nil && change != nil {
			err = change(held, files)
		}
		if err != nil {
			return err
		}
		status, statusErr := held.Status()
		usage, usageErr := files.Usage()
		if err := cmp.Or(statusErr, usageErr); err != nil {
			return err
		}
		status.MaxBytes = s.CacheMaxBytes
		return printer[cacheReport]{text: text}.print(c, cacheReport{status, usage})
	})
}

func clearCache(held *cache.Cache, files *delivery.Store) error {
	_, err := files.Sweep()
	return errors.Join(err, held.Clear())
}

func printCacheStatus(s screen, report cacheReport) {
	s.field("Folder", report.Folder)
	if report.MaxBytes == 0 {
		s.field("Cap", "0, so the cache is off")
	} else {
		s.field("Cap", text.ByteSize(report.MaxBytes))
	}
	s.field("Size", text.ByteSize(report.Bytes))
	s.field("Entries", fmt.Sprint(report.Entries))
	s.field("Files", fmt.Sprint(report.Files))
	s.field("Oldest", report.Oldest)
	s.field("Newest", report.Newest)
	s.field("Checkpoints", report.Checkpoints)
	if files := report.EvidenceFiles; files.Files > 0 {
		s.field("Evidence", fmt.Sprintf("%d files (%s), %d pinned", files.Files, text.ByteSize(files.Bytes), files.PinnedFiles))
	}
	for _, part := range report.Partitions {
		s.field("Partition", fmt.Sprintf("%s (%s) of %s: %d entries, %s", part.Name, part.Label, part.BaseURL, part.Entries, text.ByteSize(part.Bytes)))
	}
}

func printCleared(s screen, left cacheReport) {
	s.line("Cache cleared: %s", left.Folder)
	if files := left.EvidenceFiles; files.Files > 0 {
		s.line("Pinned evidence files stay: %d (%s)", files.Files, text.ByteSize(files.Bytes))
	}
	if left.Entries > 0 {
		s.line("Entries that a running collection or command holds: %d", left.Entries)
	}
}
