package azdotools

import (
	"context"
	"slices"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// ArtifactsInput is the input of azdo_artifacts.
type ArtifactsInput struct {
	BuildParam
	Pattern string `json:"pattern" default:"*" doc:"Name glob or substring"`
	Top     int    `json:"top" default:"100" min:"1" doc:"Most rows"`
}

// ArtifactRow is one artifact. Source is the id of the Job that published it.
type ArtifactRow struct {
	ID       int64            `json:"id"`
	Name     tools.Null       `json:"name"`
	Source   tools.Null       `json:"source"`
	Resource ArtifactResource `json:"resource"`
}

// ArtifactResource says where an artifact's bytes are.
type ArtifactResource struct {
	Type        tools.Null        `json:"type"`
	Data        tools.Null        `json:"data"`
	DownloadURL tools.Null        `json:"downloadUrl"`
	URL         tools.Null        `json:"url"`
	Properties  map[string]string `json:"properties"`
}

// Artifacts handles azdo_artifacts.
func Artifacts(ctx context.Context, env *tools.Env, in ArtifactsInput) (List[ArtifactRow], error) {
	return firstRows(ctx, env, in, in.Top, ArtifactRows)
}

// ArtifactRows returns every artifact that matches the pattern, whatever Top is.
func ArtifactRows(ctx context.Context, env *tools.Env, in ArtifactsInput) (Rows[ArtifactRow], error) {
	reader, err := in.Reader(env)
	matching := unpaged(func() ([]azdo.Artifact, error) {
		artifacts, err := reader.Artifacts(ctx)
		return slices.DeleteFunc(artifacts, func(artifact azdo.Artifact) bool { return !providers.MatchName(in.Pattern, artifact.Name) }), err
	})
	return rowsOf(azdo.ClassArtifacts.Of(reader.IDs()), matching, artifactRow), err
}

func artifactRow(artifact azdo.Artifact) ArtifactRow {
	resource := artifact.Resource
	for name, value := range resource.Properties {
		resource.Properties[name] = string(tools.Shown(value))
	}
	return ArtifactRow{
		ID: artifact.ID, Name: tools.Shown(artifact.Name), Source: tools.Shown(artifact.Source),
		Resource: ArtifactResource{
			Type: tools.Shown(resource.Type), Data: tools.Shown(resource.Data), Properties: resource.Properties,
			DownloadURL: tools.Shown(resource.DownloadURL), URL: tools.Shown(resource.URL),
		},
	}
}
