package simci

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
)

// A container's name is one of these prefixes and the id of a project or a Helix job.
const (
	artifactContainer = "b-"
	helixContainer    = "helix-job-"
)

// plainQuery ends a Helix link that has no signature.
const plainQuery = "?helixlogtype=result"

// sign returns a query, never the same twice, that opens every blob in a container.
func (c *call) sign(container string) string {
	return "?sv=2021-08-06&se=2099-01-01T00%3A00%3A00Z&sr=c&sp=rl&sig=" + url.QueryEscape(c.signature(container, rand.Text()))
}

const nonceLength = 16

func (c *call) signature(container, nonce string) string {
	nonce = clip(nonce, nonceLength)
	sum := digest(c.signingKey, container, nonce)
	return nonce + base64.StdEncoding.EncodeToString(sum[:20])
}

func (c *call) blob() reply {
	if c.request.Header.Get("Authorization") != "" {
		return c.failure(http.StatusForbidden, "AuthenticationFailed", "Storage does not accept this Authorization header.")
	}
	container, signature := c.path[0], c.param("sig")
	job, isHelix := c.helixJob(strings.TrimPrefix(container, helixContainer))
	open := isHelix && c.options.PlainLinks && !c.private(job)
	if !open && signature != c.signature(container, signature) {
		return c.failure(http.StatusForbidden, "AuthenticationFailed", "The signature is missing, wrong or expired.")
	}
	if isHelix {
		if body, found := job.blob(c.path[1:]); found {
			return ok(typeBinary, body).with("Content-Length", decimal(body.Size()))
		}
	} else if container == actionsContainer {
		if answer, found := c.actionsBlob(c.path[1:]); found {
			return answer
		}
	} else if body, found := c.artifactBlob(); found {
		return ok(typeBinary, body)
	}
	return c.failure(http.StatusNotFound, "BlobNotFound", "The specified blob does not exist.")
}

func blobFailure(status int, kind, message string) reply {
	return respond(status, "application/xml", Text(fmt.Sprintf(
		`<?xml version="1.0" encoding="utf-8"?><Error><Code>%s</Code><Message>%s</Message></Error>`,
		cmp.Or(kind, "InternalError"), html.EscapeString(message))))
}

// artifactBlob finds /{container}/{artifact}[/{member}].
func (c *call) artifactBlob() (body Content, found bool) {
	if len(c.path) < 2 {
		return body, false
	}
	_, a := c.artifact(PipelineArtifact, c.path[1], func(b *Build) bool { return artifactContainer+b.ProjectID == c.path[0] })
	if a == nil {
		return body, false
	}
	if len(c.path) == 2 {
		return a.zip(), true
	}
	if member := a.member(c.path[2]); member != nil {
		return member.Content, true
	}
	return body, false
}

// blob finds {work item}/1/{file}.
func (j helixJob) blob(path []string) (body Content, found bool) {
	args, matched := matchPath("*/1/**", path)
	if !matched || j.Expired {
		return body, false
	}
	if item := j.item(args[0]); item != nil {
		return j.file(item, args[1])
	}
	return body, false
}

func (c *call) fileURL(job helixJob, item *WorkItem, name string) string {
	address := link(c.BlobURL, helixContainer+job.ID, item.Name, 1)
	for segment := range strings.SplitSeq(name, "/") {
		address = link(address, segment)
	}
	return address
}
