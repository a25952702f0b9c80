package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/text"
)

func historyCommand() *cli.Command {
	return &cli.Command{
		Name: "history", Usage: "bring the histories of earlier tokens into this machine's",
		Subcommands: []*cli.Command{{
			Name: "merge", Usage: "list the histories of other tokens, or merge them with their notes", ArgsUsage: "[id...]", Args: true,
			Description: "Without an id or --all it only lists them. If hlx serve has used this data folder, some are its callers'.",
			Flags:       []cli.Flag{plainSwitch("all", "merge every history of the configured servers")}, Action: mergeHistories,
		}},
	}
}

func mergeHistories(c *cli.Context) error {
	s := readSettings(c)
	if err := refuseInReplay(c, s); err != nil {
		return err
	}
	live, err := connect(c, s)
	if err != nil {
		return err
	}
	others, err := live.OtherHistories(c.Context)
	if err != nil {
		return err
	}
	chosen, err := chooseHistories(c, others)
	if err != nil {
		return err
	}
	var left []online.OtherHistory
	for _, other := range others {
		if !slices.Contains(chosen, other.ID) {
			left = append(left, other)
			continue
		}
		if err := live.History().Merge(c.Context, other.Unmerged); err != nil {
			return err
		}
		printf(c.App.Writer, "Merged %s", historyLine(other))
	}
	printUnmerged(c.App.Writer, left)
	return nil
}

// chooseHistories returns the ids to merge, and none unless all can be.
func chooseHistories(c *cli.Context, others []online.OtherHistory) (ids []string, _ error) {
	if !c.Bool("all") {
		return c.Args().Slice(), checkHistories(c.Args().Slice(), others)
	}
	if c.Args().Present() {
		return nil, errors.New("give ids or --all, and not both")
	}
	if issued, damage := tokenStore().List(); len(issued) > 0 || damage != nil {
		return nil, errors.New("this data folder has the personal tokens of a server, so some histories may be its callers'; " +
			"list them with hlx history merge, and name your own")
	}
	for _, other := range others {
		if other.SameServer {
			ids = append(ids, other.ID)
		}
	}
	return ids, nil
}

func checkHistories(ids []string, others []online.OtherHistory) error {
	for _, id := range ids {
		at := slices.IndexFunc(others, func(other online.OtherHistory) bool { return other.ID == id })
		switch {
		case at < 0:
			return fmt.Errorf("%.40q is no history with anything to merge; hlx history merge lists them", id)
		case others[at].Unreadable != nil:
			return others[at].Unreadable
		case !others[at].SameServer && others[at].Latest.Key != "":
			return fmt.Errorf("%s is of another server, as %s shows; set that server's address to merge it", id, text.OneLine(others[at].Latest.URL))
		}
	}
	return nil
}

func printUnmerged(w io.Writer, others []online.OtherHistory) {
	if len(others) == 0 {
		printf(w, "No history is left to merge.")
		return
	}
	for _, other := range others {
		printf(w, "Not merged %s", historyLine(other))
	}
	printf(w, "Name those that are yours: hlx history merge ID...")
}

func historyLine(h online.OtherHistory) string {
	if h.Unreadable != nil {
		return h.ID + ": " + text.OneLine(h.Unreadable.Error())
	}
	line := fmt.Sprintf("%s: %s, %s, %s", h.ID, h.Provider, text.Count(h.Runs, "run"), text.Count(h.Notes, "note"))
	switch {
	case h.Latest.Key == "":
		return line + ", of no known server"
	case !h.SameServer:
		line += ", of another server"
	}
	return line + ", the newest " + text.OneLine(h.Latest.URL)
}
