package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/server/tokens"
	"github.com/hlx/hlx/providers"
)

func tokenCommand() *cli.Command {
	return &cli.Command{
		Name: "token", Usage: "manage the personal tokens that hlx serve accepts on this machine",
		Subcommands: []*cli.Command{
			{
				Name: "create", Usage: "make a token for a person, and print it once", ArgsUsage: "<person>", Action: createToken,
				Flags: []cli.Flag{
					&cli.StringFlag{Name: "label", Usage: "the device or use, as `TEXT`"},
					&cli.StringFlag{Name: "expires", Value: "90d", Usage: "end it after `DURATION`, 366d at most"},
					plainSwitch("read-only", "refuse it the tools that write"), jsonFlag("print the token and its details as JSON"),
				},
			},
			{Name: "list", Usage: "show each token's state and last use", Flags: []cli.Flag{jsonFlag("print JSON")}, Action: listTokens},
			{Name: "revoke", Usage: "end one token, or all those of a person, from the next request on", ArgsUsage: "<id or person>", Action: revokeTokens},
		},
	}
}

func tokenStore() tokens.Store { return tokens.In(settings.Read(os.Getenv).DataDir) }

// tokenRow is a token as --json prints it.
type tokenRow struct {
	tokens.Token
	State  string `json:"state"`
	Secret string `json:"token,omitempty"`
}

func tokenRowOf(token tokens.Token) tokenRow {
	row := tokenRow{Token: token, State: "active"}
	if err := token.Check(time.Now()); errors.Is(err, tokens.ErrRevoked) {
		row.State = "revoked"
	} else if err != nil {
		row.State = "expired"
	}
	return row
}

func createToken(c *cli.Context) error {
	lifetime, err := settings.ParseDuration(c.String("expires"))
	if err != nil {
		return fmt.Errorf("--expires: %w", err)
	}
	wanted := tokens.Token{Person: strings.TrimSpace(c.Args().First()), Label: strings.TrimSpace(c.String("label")), ReadOnly: c.Bool("read-only")}
	token, secret, err := tokenStore().Create(wanted, lifetime, time.Now())
	if err != nil {
		return err
	}
	if row := tokenRowOf(token); c.Bool("json") {
		row.Secret = secret
		return printJSON(c.App.Writer, row)
	}
	printf(c.App.ErrWriter, "Token %s for %s expires %s. It is not shown again.", token.ID, token.Person, tokenTime(token.ExpiresAt))
	_, err = fmt.Fprintln(c.App.Writer, secret)
	return err
}

func listTokens(c *cli.Context) error {
	listed, damage := tokenStore().List()
	rows := make([]tokenRow, len(listed))
	for i, token := range listed {
		rows[i] = tokenRowOf(token)
	}
	if c.Bool("json") {
		return cmp.Or(printJSON(c.App.Writer, rows), damage)
	}
	if len(rows) == 0 && damage == nil {
		printf(c.App.Writer, "There are no tokens; hlx token create makes one.")
		return nil
	}
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tPERSON\tLABEL\tRIGHTS\tSTATE\tEXPIRES\tLAST USED")
	for _, row := range rows {
		rights := "read, write"
		if row.ReadOnly {
			rights = "read"
		}
		printf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s",
			row.ID, row.Person, cmp.Or(row.Label, "-"), rights, row.State, tokenTime(row.ExpiresAt), tokenTime(row.LastUsedAt))
	}
	return cmp.Or(table.Flush(), damage)
}

func revokeTokens(c *cli.Context) error {
	revoked, err := tokenStore().Revoke(strings.TrimSpace(c.Args().First()), time.Now())
	for _, token := range revoked {
		printf(c.App.Writer, "Token %s for %s is revoked.", token.ID, token.Person)
	}
	return err
}

func tokenTime(at providers.Time) string {
	if at.IsZero() {
		return "never"
	}
	return at.UTC().Format("2006-01-02 15:04 UTC")
}
