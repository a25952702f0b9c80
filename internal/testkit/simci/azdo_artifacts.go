package simci

import (
	"fmt"
	"net/url"
	"strings"
)

type artifactJSON struct {
	ID       int64        `json:"id"`
	Name     string       `json:"name"`
	Source   string       `json:"source,omitempty"`
	Resource resourceJSON `json:"resource"`
}

type resourceJSON struct {
	Type        string            `json:"type"`
	Data        string            `json:"data"`
	Properties  map[string]string `json:"properties,omitempty"`
	URL         string            `json:"url"`
	DownloadURL string            `json:"downloadUrl,omitempty"`
}

func (c *call) artifactList(b *Build) reply {
	name := c.param("artifactName")
	if name == "" {
		return okJSON(listOf(mapped(b.Artifacts, func(a Artifact) artifactJSON { return c.artifactJSON(b, &a) })))
	}
	a := find(b.Artifacts, func(a *Artifact) bool { return strings.EqualFold(a.Name, name) })
	if c.param("$format") != "zip" {
		c.reject("$format")
	}
	if a == nil || a.Type != Container || a.Expired {
		return c.noArtifact()
	}
	return ok(typeZip, a.zip())
}

func (c *call) noArtifact() reply { return c.notFound("ArtifactNotFoundException", "artifact or file") }

func (c *call) artifactJSON(b *Build, a *Artifact) artifactJSON {
	self := c.apiURL(b, "build", "builds", b.ID, "artifacts") + "?artifactName=" + url.QueryEscape(a.Name) + "&api-version=7.1"
	resource := resourceJSON{Type: a.Type, URL: self}
	switch a.Type {
	case Container:
		resource.Data = fmt.Sprintf("#/%d/%s", a.ID, a.Name)
		resource.DownloadURL = self + "&%24format=zip"
	case PipelineArtifact:
		resource.Data = fmt.Sprintf("%X02", digest("manifest", a.ID))
		resource.DownloadURL = c.apiURL(b, "artifact", a.ID, "content") + "?format=zip"
	}
	if len(a.Members) > 0 {
		var size int64
		for _, member := range a.Members {
			size += member.Content.Size()
		}
		resource.Properties = map[string]string{"artifactsize": decimal(size)}
	}
	return artifactJSON{a.ID, a.Name, a.Source, resource}
}

// artifact returns an artifact that can be downloaded from a build in scope, or nil.
func (c *call) artifact(kind, id string, inScope func(*Build) bool) (*Build, *Artifact) {
	for _, b := range c.builds {
		if b.Deleted || !inScope(b) {
			continue
		}
		if a := find(b.Artifacts, func(a *Artifact) bool { return a.Type == kind && decimal(a.ID) == id && !a.Expired }); a != nil {
			return b, a
		}
	}
	return nil, nil
}

// pipelineArtifact stands in for the artifact host, which takes the token and then redirects to storage.
func (c *call) pipelineArtifact() reply {
	b, a := c.artifact(PipelineArtifact, c.args[0], c.inProject)
	if a == nil {
		return c.noArtifact()
	}
	container := artifactContainer + b.ProjectID
	switch c.param("format") {
	case "zip":
		return redirect(link(c.BlobURL, container, a.ID) + c.sign(container))
	case "file":
		if path, rooted := strings.CutPrefix(c.param("subPath"), "/"); rooted && a.member(path) != nil {
			return redirect(link(c.BlobURL, container, a.ID, path) + c.sign(container))
		}
		return c.noArtifact()
	}
	c.reject("format")
	return reply{}
}

func (c *call) containerItem() reply {
	if version := c.param("api-version"); version != "" && !strings.Contains(version, "-preview") {
		c.reject("api-version")
	}
	_, a := c.artifact(Container, c.args[0], func(b *Build) bool { return strings.EqualFold(b.Org, c.path[0]) })
	if a == nil {
		return c.noArtifact()
	}
	path, inside := strings.CutPrefix(c.param("itemPath"), a.Name+"/")
	member := a.member(path)
	switch {
	case !inside || member == nil:
		return c.noArtifact()
	case strings.Contains(c.request.Header.Get("Accept-Encoding"), "gzip") && member.Content.Size() <= maxDeflated:
		return ok(typeBinary, gzipped(member.Content)).with("Content-Encoding", "gzip")
	}
	return ok(typeBinary, member.Content)
}

func (a *Artifact) member(path string) *Member {
	return find(a.Members, func(m *Member) bool { return m.Path == path })
}

// zip has one top folder, named after the artifact.
func (a *Artifact) zip() Content {
	if a.Archive != nil {
		return *a.Archive
	}
	return Zip(mapped(a.Members, func(m Member) Member {
		m.Path = a.Name + "/" + m.Path
		return m
	})...)
}
