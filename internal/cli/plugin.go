package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/cli/plugin"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/providers"
)

func pluginCommand() *cli.Command {
	return &cli.Command{Name: "plugin", Usage: "set up the Claude Code plugin", Subcommands: []*cli.Command{{
		Name: "install", Usage: "write the plugin to a local marketplace, and print the commands that add it to Claude Code",
		Flags: []cli.Flag{
			pathFlag("dir", "write to `DIR`, not to marketplace in the data folder"),
			plainSwitch("run", "run those commands too"),
		},
		Action: installPlugin,
	}}}
}

func installPlugin(c *cli.Context) error {
	dir := c.String("dir")
	if dir == "" {
		data := settings.Read(os.Getenv).DataDir
		if data == "" {
			return errors.New("this user has no home folder; give --dir, or set HLX_DATA_DIR")
		}
		dir = filepath.Join(data, "marketplace")
	}
	done, err := plugin.Install(plugin.Files(), dir)
	if err != nil {
		return err
	}
	printf(c.App.ErrWriter, "The marketplace is in %s.", done.Dir)
	if done.Kept != "" {
		printf(c.App.ErrWriter, "Warning: %s has changes of your own, so it was kept. It is no longer used.", done.Kept)
	}
	if _, err := exec.LookPath("hlx"); err != nil && os.Getenv("HLX_COMMAND") == "" {
		printf(c.App.ErrWriter, "Warning: the plugin starts hlx, which is not on PATH; put it there, or set HLX_COMMAND to its path.")
	}
	if !c.Bool("run") {
		printf(c.App.ErrWriter, "To add it to Claude Code, run these, or repeat with --run:")
	}
	for _, words := range done.Commands() {
		if printf(c.App.Writer, "%s", shellLine(words)); !c.Bool("run") {
			continue
		}
		command := exec.CommandContext(c.Context, words[0], words[1:]...)
		command.Stdin, command.Stdout, command.Stderr = c.App.Reader, c.App.Writer, c.App.ErrWriter
		if err := command.Run(); err != nil {
			return fmt.Errorf("%s: %w; without --run, the commands are printed for you to run", shellLine(words), err)
		}
	}
	return nil
}

// shellLine quotes a command's arguments as those of hlx's own suggested commands are.
func shellLine(words []string) string {
	return words[0] + strings.TrimPrefix(providers.NewRecovery("", words[1:]).Command, "hlx")
}
