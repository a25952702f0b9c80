package checkout

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/runner"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

const maxReleaseNameBytes = 53

func planChart(j *job) error {
	render, err := evidence.RenderOf(j.ref)
	if err != nil {
		return err
	}
	chart, err := j.input(render.Chart)
	if err != nil {
		return err
	}
	if j.find(path.Join(chart, "Chart.yaml")) == nil {
		return j.ref.Errorf(providers.NotFound, "%s is not a chart, since it has no Chart.yaml", chart)
	}
	if err := j.checkChartFolder(chart, chart, chart, nil); err != nil {
		return err
	}
	j.command = runner.Command{
		Program: "helm",
		// A plugin is code that the checkout could set off, and the debug output quotes whole templates.
		Env: []string{"HELM_NO_PLUGINS=1", "HELM_PLUGINS=" + filepath.Join(j.dir, ".git", "no-helm-plugins"), "HELM_DEBUG=false"},
		Args: []runner.Arg{
			runner.Fixed("template"), runner.Value(cmp.Or(render.Release, j.releaseName(render.Chart))), runner.Value(localPath(chart)),
			runner.Option("--namespace", cmp.Or(render.Namespace, "default")), runner.Fixed("--skip-tests"),
		},
	}
	if j.outsideSchema {
		j.command.Args = append(j.command.Args, runner.Fixed("--skip-schema-validation"))
	}
	for _, given := range render.ValueFiles {
		name, err := j.input(given)
		if err != nil {
			return err
		}
		j.inputs = append(j.inputs, name)
		j.command.Args = append(j.command.Args, runner.Option("--values", asListItem(localPath(name))))
	}
	if render.OverridesFile == "" {
		return nil
	}
	return j.addOverrides(render, chart)
}

// releaseName is the name of the chart's folder, in the characters that helm allows. A chart at the top is named by its
// Chart.yaml, since the name of a clone is no part of the repository.
func (j *job) releaseName(chart string) string {
	name := path.Base(chart)
	if name == evidence.Root {
		var metadata struct{ Name string }
		if documents, err := j.documents("Chart.yaml"); err == nil && len(documents) > 0 && documents[0].Decode(&metadata) == nil {
			name = metadata.Name
		}
	}
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.ToLower(name))
	return cmp.Or(strings.Trim(name[:min(len(name), maxReleaseNameBytes)], "-."), "release")
}

// asListItem quotes a value for a flag that helm splits as CSV.
func asListItem(value string) string {
	if !strings.ContainsAny(value, ",\"\n") {
		return value
	}
	return `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
}

// checkChartFolder refuses a link out of the repository, and notes the inputs. It reads the disk and not the tree,
// because helm also loads the folders that the tree skips. Helm reaches dir by the path spelled, through those in above.
func (j *job) checkChartFolder(chart, spelled, dir string, above []string) error {
	if slices.Contains(above, dir) {
		return nil
	}
	children, err := j.children(dir, MaxFiles)
	if err != nil {
		return j.ref.Errorf(providers.AccessDenied, "the chart %s is not rendered: %s %s", chart, dir, unreadable(err))
	}
	if j.seen += len(children); j.seen > MaxFiles {
		return j.ref.Errorf(providers.InvalidResponse, "the chart %s has more than %d files and folders", chart, MaxFiles)
	}
	for _, child := range children {
		spelled, name := path.Join(spelled, child.Name()), path.Join(dir, child.Name())
		switch {
		case isGitData(child.Name()):
			j.leavesOut = true
		case j.isIgnored(name) && !j.isDependency(name):
			err = j.leaveOut(chart, spelled, errIgnored)
		default:
			err = j.checkChartEntry(chart, spelled, name, append(above, dir))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) checkChartEntry(chart, spelled, name string, above []string) error {
	info, err := j.Lstat(filepath.FromSlash(name))
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		end, refusal := j.follow(name)
		if refusal != nil {
			return j.ref.Errorf(providers.AccessDenied, "the chart %s is not rendered: %s is a link that %v; replace it with a copy",
				chart, name, refusal)
		}
		name = end
		info, err = j.Lstat(filepath.FromSlash(end))
	}
	if err == nil && info.IsDir() {
		return j.checkChartFolder(chart, spelled, name, above)
	}
	j.outsideSchema = j.outsideSchema || j.hasOutsideSchema(name, path.Base(spelled))
	if j.find(name) == nil {
		return j.leaveOut(chart, spelled, errSkipped)
	}
	j.inputs, j.loaded[spelled] = append(j.inputs, name), name
	return nil
}

// leaveOut renders a chart without an entry, as a fresh clone would. It refuses if the rest would pass for the whole.
func (j *job) leaveOut(chart, spelled string, why error) error {
	j.leavesOut = true
	if j.shapesChart(spelled) {
		return j.ref.Errorf(providers.AccessDenied, "the chart %s is not rendered: %s %v", chart, spelled, why)
	}
	return nil
}

// shapesChart reports whether a path is a chart's own manifest, values, template or subchart.
func (j *job) shapesChart(name string) bool {
	has := func(dir, base string) bool {
		_, err := j.Lstat(filepath.FromSlash(path.Join(dir, base)))
		return err == nil
	}
	switch base := path.Base(name); {
	case strings.HasPrefix(base, "."):
		return false
	case base == "Chart.yaml", base == "values.yaml", base == "templates":
		return has(path.Dir(name), "Chart.yaml")
	case j.isPackages(path.Dir(name)):
		return has(name, "Chart.yaml")
	}
	return strings.Contains("/"+name, "/templates/") && slices.Contains([]string{".yaml", ".yml", ".tpl", ".json", ""}, path.Ext(name))
}

// stage copies what a rendering reads to a private folder. Helm cannot be told to leave a file of a chart out, and any
// template can print one through .Files.
func (j *job) stage() (*store.Scratch, error) {
	scratch, err := store.NewScratch(os.TempDir(), "hlx-chart-")
	if err != nil {
		return nil, err
	}
	for name, end := range j.loaded {
		if err := j.copyOut(end, filepath.Join(scratch.Path, filepath.FromSlash(name))); err != nil {
			failure := j.ref.Errorf(providers.AccessDenied, "%s is not rendered: %s cannot be copied: %v", j.ref.Path, name, cause(err))
			return nil, errors.Join(failure, scratch.Remove())
		}
	}
	return scratch, nil
}

func (d *disk) copyOut(name, to string) error {
	from, err := d.openWithoutWaiting(name)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Close())
}
