package cli

import (
	"slices"
	"testing"
)

func TestACommandLineBuildsOnlyItsCommand(t *testing.T) {
	needOthers := []string{"describe", "llms-txt", "completion", "__complete"}
	for _, auth := range authCommands() {
		needOthers = append(needOthers, auth.Name)
	}
	whole := newApp()
	for _, command := range whole.Commands {
		want := 1
		if slices.Contains(needOthers, command.Name) {
			want = len(whole.Commands)
		}
		if app := newApp(command.Name); len(app.Commands) != want || app.Command(command.Name) == nil {
			t.Errorf("hlx %s builds %d commands, and should build %d, with itself", command.Name, len(app.Commands), want)
		}
	}
	for name := range builders {
		if whole.Command(name) == nil {
			t.Errorf("the help leaves out %s", name)
		}
	}
}
