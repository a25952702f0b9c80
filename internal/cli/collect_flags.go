package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/providers"
)

// sharedFlags returns the flags of every collection. They write into job, whose values are their defaults.
func sharedFlags(job *collector.Job) []cli.Flag {
	// The help shows --include-key after --log-scope.
	policy := slices.Insert(optionFlags(job.Policy.Options()), 3, includeKeyFlag(&job.Policy))
	return append([]cli.Flag{
		textFlag("export", &job.Export, "write a snapshot to `PATH`, a folder or .zip that must not exist"),
		textFlag("manifest", &job.ManifestPath, "write the manifest to `FILE`, not to public/hlx-collect-manifest.json in the cache"),
		cacheDirFlag(),
		switchFlag("resume", &job.Resume, "reuse what an interrupted or incomplete run fetched"),
		durationFlag("timeout", &job.Timeout, "stop fetching after `DURATION` and export what there is"),
	}, policy...)
}

// collectFlags returns the flags of a collection from one provider.
func collectFlags(job *collector.Job, how providers.Collection) []cli.Flag {
	if how.Options == nil {
		return sharedFlags(job)
	}
	// A provider can change the defaults that the shared flags show.
	own := optionFlags(how.Options(&job.Policy.Wants))
	return append(sharedFlags(job), own...)
}

func optionFlags(options []providers.Option) (flags []cli.Flag) {
	for _, o := range options {
		switch value := o.Value.(type) {
		case *string:
			flags = append(flags, textFlag(o.Name, value, o.Usage))
		case *bool:
			flags = append(flags, switchFlag(o.Name, value, o.Usage))
		case *int64:
			flags = append(flags, limitFlag(o.Name, value, o.Usage))
		case *int:
			flags = append(flags, &cli.IntFlag{Name: o.Name, Value: *value, Destination: value, Base: 10, Usage: o.Usage})
		case *time.Duration:
			flags = append(flags, durationFlag(o.Name, value, o.Usage))
		case *[]string:
			split := func(_ *cli.Context, list string) (err error) {
				*value, err = o.Split(list)
				return err
			}
			flags = append(flags, &cli.StringFlag{Name: o.Name, Value: strings.Join(*value, ","), Usage: o.Usage, Action: split})
		}
	}
	return flags
}

func textFlag(name string, value *string, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Value: *value, Destination: value, Usage: usage, Action: func(_ *cli.Context, given string) error {
		if strings.TrimSpace(given) == "" && (name == "export" || name == "manifest") {
			return fmt.Errorf("--%s is empty, as an unset variable would leave it; give a path", name)
		}
		return nil
	}}
}

func switchFlag(name string, value *bool, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Destination: value, Usage: usage, DisableDefaultText: true}
}

func limitFlag(name string, value *int64, usage string) cli.Flag {
	flag := &cli.Int64Flag{Name: name, Value: *value, Destination: value, Base: 10, Usage: usage, Action: func(_ *cli.Context, n int64) error {
		if n < 1 {
			return fmt.Errorf("--%s must be above 0, not %d", name, n)
		}
		return nil
	}}
	if *value == 0 {
		flag.DefaultText = "none"
	}
	return flag
}

func durationFlag(name string, value *time.Duration, usage string) cli.Flag {
	flag := &cli.StringFlag{Name: name, Usage: usage, Action: func(_ *cli.Context, text string) (err error) {
		if *value, err = settings.ParseDuration(text); err != nil {
			return fmt.Errorf("--%s: %w", name, err)
		}
		return nil
	}}
	if *value != 0 {
		flag.DefaultText = value.String()
	}
	return flag
}

func includeKeyFlag(p *collector.Policy) cli.Flag {
	add := func(_ *cli.Context, texts []string) error {
		for _, text := range texts {
			key, err := providers.ParseKey(text)
			if err != nil {
				return fmt.Errorf("--include-key: %w", err)
			}
			p.IncludeKeys = append(p.IncludeKeys, key)
		}
		return nil
	}
	const usage = "also take the resource with this `KEY`, as a not_in_snapshot error names it"
	return &cli.StringSliceFlag{Name: "include-key", Usage: usage, Action: add}
}
