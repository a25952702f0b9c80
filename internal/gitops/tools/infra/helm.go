package infra

import (
	"context"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const maxRenderedObjects = 500

type helmInput struct {
	Chart       string `json:"chart_path" required:"true" alias:"chart,path" doc:"The chart's folder in the repository"`
	ValuesFile  string `json:"values_file" doc:"A values file to apply, relative to the repository or to the chart"`
	SummaryOnly bool   `json:"summary_only" default:"true" doc:"List the objects with a preview; false gives the rendered text"`
	MaxChars    int    `json:"max_chars" default:"4000" min:"1" max:"1000000" doc:"Most characters of text; its middle is cut"`
}

// RenderedObject is an object, with the template that made it.
type RenderedObject struct {
	Identity
	File string `json:"file"`
	Line int    `json:"line"`
}

type helmData struct {
	// A summary has Objects and Preview, and any other answer Text.
	Objects     []RenderedObject `json:"objects,omitzero"`
	ObjectCount int              `json:"object_count"`
	TotalChars  int              `json:"total_chars"`
	Preview     *string          `json:"preview,omitempty"`
	Text        *string          `json:"rendered,omitempty"`
	Truncated   bool             `json:"truncated"`
	// Errors holds the Problems as text.
	Errors []string `json:"errors"`
	Unread
}

func renderHelm(ctx context.Context, env *tools.Env, in helmInput) (answer Answer[helmData], err error) {
	checkout, err := evidence.Open(ctx, env.Source)
	if err != nil {
		return answer, err
	}
	render, err := in.render(env, checkout)
	if err != nil {
		return answer, err
	}
	output, err := evidence.Run(ctx, env.Source, render.Ref())
	if err != nil {
		return answer, err
	}
	unit, problems, err := kube.ReadRendering(ctx, checkout, render, output)
	if err != nil {
		return answer, err
	}
	data, files := in.describe(unit, logtext.Clean(output.Stdout)), append([]string{render.Chart}, render.ValueFiles...)
	data.Unread = unreadOf(problems)
	for i, problem := range data.Problems {
		text := fmt.Sprintf("%s: %s", kube.Place{File: problem.File, Line: max(problem.Line, 1)}, problem.Message)
		if values := problems[i].Values; values.File != "" {
			text += "; see the value at " + values.String()
		}
		data.Errors, files = append(data.Errors, shown(text)), append(files, problem.File, problem.Values.File)
	}
	if output.Status != evidence.StatusOK {
		return Answered(strings.Join(strings.Fields(data.Errors[0]), " "), files, data).Fail()
	}
	result := fmt.Sprintf("Rendered %s: %s in %s.", shown(render.Chart), text.Count(data.ObjectCount, "object"), text.Count(data.TotalChars, "character"))
	if data.Truncated {
		result += " The middle of the text is cut; raise max_chars for more."
	}
	if in.SummaryOnly && data.ObjectCount > maxRenderedObjects {
		result += fmt.Sprintf(" The first %d objects are listed; find_k8s_objects finds any.", maxRenderedObjects)
	}
	return Answered(result+data.note(), files, data), nil
}

func (in helmInput) describe(unit *kube.Unit, rendered string) helmData {
	data := helmData{ObjectCount: len(unit.Objects), TotalChars: utf8.RuneCountInString(rendered), Errors: []string{}}
	if rendered, data.Truncated = cutMiddle(rendered, in.MaxChars); !in.SummaryOnly {
		data.Text = &rendered
		return data
	}
	data.Preview, data.Objects = &rendered, []RenderedObject{}
	for _, object := range unit.Objects[:min(len(unit.Objects), maxRenderedObjects)] {
		data.Objects = append(data.Objects, RenderedObject{identityOf(object), object.File, object.Line})
	}
	return data
}

// render names the rendering as the graph does, so that a snapshot has it.
func (in helmInput) render(env *tools.Env, checkout *evidence.Checkout) (render evidence.Render, err error) {
	given := Relative(env, in.Chart)
	if name, err := evidence.CleanPath(given); err == nil && path.Base(name) == kube.ChartFile {
		given = path.Dir(name)
	}
	if render.Chart, err = checkout.Folder(given); err != nil {
		return render, err
	}
	if _, found := checkout.Find(path.Join(render.Chart, kube.ChartFile)); !found {
		return render, render.Ref().Errorf(providers.NotFound, "%s has no %s, so it is no chart%s", render.Chart, kube.ChartFile, someChart(checkout))
	}
	if strings.TrimSpace(in.ValuesFile) == "" {
		return render, nil
	}
	given = Relative(env, in.ValuesFile)
	file, err := checkout.File(given)
	if isAbsolute := path.IsAbs(strings.TrimSpace(given)); err != nil && !isAbsolute {
		inChart, chartErr := checkout.File(render.Chart + "/" + strings.TrimSpace(given))
		if chartErr == nil || providers.IsKind(chartErr, providers.AccessDenied) {
			file, err = inChart, chartErr
		}
	}
	if file.Path != path.Join(render.Chart, "values.yaml") {
		render.ValueFiles = []string{file.Path}
	}
	return render, err
}

func someChart(checkout *evidence.Checkout) string {
	for _, file := range checkout.Files {
		if path.Base(file.Path) == kube.ChartFile {
			return "; one is " + path.Dir(file.Path)
		}
	}
	return ", and the repository has none"
}
