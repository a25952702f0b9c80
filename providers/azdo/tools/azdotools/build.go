package azdotools

import (
	"context"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// BuildInput is the input of azdo_build.
type BuildInput struct{ BuildParam }

// BuildOutput is the result of azdo_build.
type BuildOutput struct {
	ID             int64          `json:"Id"`
	BuildNumber    tools.Null     `json:"BuildNumber"`
	Status         tools.Null     `json:"Status"`
	Result         tools.Null     `json:"Result"`
	DefinitionName tools.Null     `json:"DefinitionName"`
	DefinitionID   int64          `json:"DefinitionId"`
	SourceBranch   tools.Null     `json:"SourceBranch"`
	SourceVersion  tools.Null     `json:"SourceVersion"`
	QueueTime      providers.Time `json:"QueueTime"`
	StartTime      providers.Time `json:"StartTime"`
	FinishTime     providers.Time `json:"FinishTime"`
	Duration       tools.Null     `json:"Duration"`
	RequestedFor   tools.Null     `json:"RequestedFor"`
	WebURL         string         `json:"WebUrl"`
	// ValidationMessages are the only explanation of a build that was rejected before it ran.
	ValidationMessages []tools.Null `json:"ValidationMessages,omitempty"`
}

// Build handles azdo_build.
func Build(ctx context.Context, env *tools.Env, in BuildInput) (BuildOutput, error) {
	reader, err := in.Reader(env)
	if err != nil {
		return BuildOutput{}, err
	}
	build, err := reader.Build(ctx)
	if err != nil {
		return BuildOutput{}, err
	}
	out := BuildOutput{
		ID: reader.ID, BuildNumber: tools.Shown(build.BuildNumber), Status: tools.Shown(build.Status), Result: tools.Shown(build.Result),
		DefinitionName: tools.Shown(build.Definition.Name), DefinitionID: build.Definition.ID,
		SourceBranch: tools.Shown(build.SourceBranch), SourceVersion: tools.Shown(build.SourceVersion),
		QueueTime: build.QueueTime, StartTime: build.StartTime, FinishTime: build.FinishTime,
		RequestedFor: tools.Shown(build.RequestedFor.DisplayName), WebURL: azdo.SiteIn(env.Providers).WebURL(reader.BuildRef),
	}
	if !build.StartTime.IsZero() && !build.FinishTime.IsZero() {
		out.Duration = tools.Null(tools.ClockDuration(build.FinishTime.Sub(build.StartTime.Time)))
	}
	for _, validation := range build.ValidationResults {
		if validation.Message != "" {
			out.ValidationMessages = append(out.ValidationMessages, tools.Shown(validation.Message))
		}
	}
	return out, nil
}

// BuildParam is the parameter of every tool that takes a build.
type BuildParam struct {
	BuildIDOrURL string `json:"buildIdOrUrl" required:"true" alias:"build_id,buildId,buildUrl" doc:"Build id or URL"`
}

// Reader returns a reader for the build.
func (p BuildParam) Reader(env *tools.Env) (azdo.Reader, error) {
	build, err := azdo.SiteIn(env.Providers).ParseBuild(p.BuildIDOrURL)
	return azdo.Reader{Source: env.Source, BuildRef: build, KeepTimelines: true}, err
}

// Short names the build for a further call, without whatever else a pasted URL carried, which may be a token.
func (p BuildParam) Short(env *tools.Env, build azdo.BuildRef) BuildParam {
	if id := strconv.FormatInt(build.ID, 10); strings.TrimSpace(p.BuildIDOrURL) == id {
		return BuildParam{id}
	}
	return BuildParam{azdo.SiteIn(env.Providers).WebURL(build)}
}
