package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

func inspectingCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name: "ls", Usage: "list a snapshot's keys, with their sizes or recorded failures", ArgsUsage: "[snapshot] [prefix]",
			Description: "A prefix is whole segments of a key, such as azdo/acme/web/builds/42.",
			Flags:       []cli.Flag{jsonFlag("print the entries"), schemaFlag(keyListing{}, nil)}, Action: enveloped(listSnapshot),
		},
		{Name: "cat", Usage: "print the bytes that a key holds", ArgsUsage: "<snapshot> <key>", Args: true, Action: catSnapshot},
		snapshotDiffCommand(),
	}
}

// keyListing is the JSON of snapshot ls.
type keyListing struct {
	OK      bool        `json:"ok"`
	ID      string      `json:"id"`
	Entries []listedKey `json:"entries"`
}

type listedKey struct {
	Key       providers.Key    `json:"key"`
	Bytes     int64            `json:"bytes"`
	Lines     int64            `json:"lines"`
	SHA256    string           `json:"sha256,omitempty"`
	Final     bool             `json:"final"`
	More      bool             `json:"more"`
	FetchedAt providers.Time   `json:"fetchedAt"`
	Failure   *providers.Error `json:"failure,omitempty"`
}

// openWithKey takes a lone argument that is no file for a key of the snapshot being replayed.
func openWithKey(c *cli.Context) (*snapshot.Snapshot, providers.Key, error) {
	if c.NArg() > 2 {
		return nil, "", wrongCount(c)
	}
	path, key := c.Args().Get(0), c.Args().Get(1)
	if _, err := os.Stat(path); err != nil && c.NArg() == 1 && settings.Read(os.Getenv).Snapshot != "" {
		path, key = "", path
	}
	opened, _, err := openSnapshot(c, path)
	if err != nil {
		return nil, "", err
	}
	// Spelling it afresh accepts a name that was typed with its spaces.
	spelled := providers.NewKey(providers.Key(strings.TrimLeft(key, "/")).Segments()...)
	// A key ends with a slash if its last parameter is empty. Any other slash at the end is only typed.
	if _, isHeld, _ := opened.Entry(spelled); !isHeld {
		spelled = providers.Key(strings.TrimRight(string(spelled), "/"))
	}
	return opened, spelled, nil
}

func listSnapshot(c *cli.Context) error {
	opened, prefix, err := openWithKey(c)
	if err != nil {
		return err
	}
	defer opened.Close()
	if prefix != "" && !holdsUnder(c.Context, opened, prefix) {
		miss := missOf(c.Context, opened, prefix, "has no key at or below")
		if c.Bool("json") {
			return miss
		}
		// A provider's failure is printed quoted, on one line, and this lists keys.
		return errors.New(miss.Message)
	}
	out, separator := bufio.NewWriter(c.App.Writer), ""
	if c.Bool("json") {
		fmt.Fprintf(out, `{"ok":true,"id":%q,"entries":[`, opened.Header().Snapshot.ID)
	}
	for e, err := range opened.List(c.Context, prefix) {
		switch {
		case err != nil:
			// An envelope cannot follow half a list.
			return errors.Join(out.Flush(), errors.New(err.Error()))
		case c.Bool("json"):
			row, _ := json.Marshal(listedKey{e.Key, e.Size, e.Lines, e.Digest, e.Final, e.More, providers.Time{Time: e.FetchedAt}, e.Failure})
			fmt.Fprintf(out, "%s\n%s", separator, row)
			separator = ","
		case e.Failure != nil:
			printf(out, "%12s  %s  %.40s: %.200s", "failure", text.OneLine(string(e.Key)), text.OneLine(string(e.Failure.Kind)), text.OneLine(e.Failure.Message))
		default:
			printf(out, "%12d  %s", e.Size, text.OneLine(string(e.Key)))
		}
	}
	if c.Bool("json") {
		fmt.Fprintln(out, "\n]}")
	}
	return out.Flush()
}

func holdsUnder(ctx context.Context, catalog providers.Catalog, prefix providers.Key) bool {
	for range catalog.List(ctx, prefix) { //nolint:errcheck // the listing that follows reports it
		return true
	}
	return false
}

func catSnapshot(c *cli.Context) error {
	opened, key, err := openWithKey(c)
	if err != nil {
		return err
	}
	defer opened.Close()
	if key == "" {
		return fmt.Errorf("%s needs a key after the snapshot; hlx snapshot ls lists them", c.Command.HelpName)
	}
	body, err := opened.Open(c.Context, key)
	switch failure := providers.AsError(err); {
	case providers.IsKind(err, providers.NotInSnapshot):
		return errors.New(missOf(c.Context, opened, key, "does not hold").Message)
	case failure != nil && failure.Replayed:
		return fmt.Errorf("%s is a recorded failure, %.40s: %.500s%s", key, failure.Kind, text.OneLine(failure.Message), nearKeys(c.Context, opened, key))
	case err != nil:
		return err
	}
	defer body.Close()
	if newScreen(c.App.Writer).terminal {
		// Evidence must not drive a terminal.
		return logtext.CleanTo(c.App.Writer, providers.NewReader(body))
	}
	_, err = io.Copy(c.App.Writer, providers.NewReader(body))
	return err
}

func missOf(ctx context.Context, catalog providers.Catalog, key providers.Key, lacks string) *providers.Error {
	return &providers.Error{
		Kind: providers.NotInSnapshot, Provider: providers.LocalProvider, Operation: "read_snapshot", Source: "snapshot", Resource: providers.Resource{Key: key},
		Message: fmt.Sprintf("the snapshot %s %.300s%s", lacks, key, nearKeys(ctx, catalog, key)),
	}
}

// nearKeys names the bodies whose keys share most with the start and the end of the given one.
func nearKeys(ctx context.Context, catalog providers.Catalog, given providers.Key) string {
	const most = 5
	type candidate struct {
		key    providers.Key
		shared int
	}
	var best []candidate
	wanted := strings.ToLower(string(given))
	for entry, err := range catalog.List(ctx, "") {
		if err != nil || entry.Failure != nil {
			continue
		}
		best = append(best, candidate{entry.Key, sharedEnds(wanted, strings.ToLower(string(entry.Key)))})
		text.Sort(best, func(a, b candidate) int { return cmp.Or(b.shared-a.shared, len(a.key)-len(b.key)) })
		best = best[:min(most, len(best))]
	}
	var near []string
	for _, c := range best {
		near = append(near, fmt.Sprintf("\n  %.300s", text.OneLine(string(c.key))))
	}
	if len(near) == 0 {
		return ""
	}
	return "\nThe nearest keys:" + strings.Join(near, "")
}

func sharedEnds(a, b string) int {
	start, end, shorter := 0, 0, min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start + end
}
