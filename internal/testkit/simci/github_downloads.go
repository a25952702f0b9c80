package simci

import (
	"crypto/sha256"
	"fmt"
	"net/http"
)

// actionsContainer holds GitHub's logs and artifacts in storage.
const actionsContainer = "actions-results"

// download redirects to storage, for callers with the token.
func (c *call) download(expired, missing bool, blob ...any) reply {
	switch {
	case !c.githubSignedIn():
		return c.failure(http.StatusForbidden, "", "Must have admin rights to Repository.")
	case missing:
		return c.githubNotFound()
	case expired:
		return c.failure(http.StatusGone, "", "Gone")
	}
	return redirect(link(c.BlobURL+"/"+actionsContainer, blob...) + c.sign(actionsContainer))
}

func (c *call) runJobLog(j runJob) reply {
	return c.download(j.run.LogsExpired, j.LogDeleted || !j.started(), "jobs", j.ID)
}

// upload is an artifact with its run.
type upload struct {
	*RunArtifact
	run *Run
}

func (a *actions) upload(id int64) (u upload) {
	if u.run = a.artifactRuns[id]; u.run != nil {
		u.RunArtifact = find(u.run.Artifacts, func(artifact *RunArtifact) bool { return artifact.ID == id })
	}
	return u
}

func withUpload(handle func(*call, upload) reply) func(*call) reply {
	return func(c *call) reply {
		if u := c.actions.upload(argID(c.args[0])); u.RunArtifact != nil && c.owns(u.run) {
			return handle(c, u)
		}
		return c.githubNotFound()
	}
}

func (c *call) uploadDownload(u upload) reply { return c.download(u.Expired, false, "artifacts", u.ID) }

func (c *call) runArtifacts(a runAttempt) reply {
	return linkPage(c, "artifacts", a.Artifacts, len(a.Artifacts), func(artifact RunArtifact) uploadJSON {
		return c.uploadJSON(upload{&artifact, a.Run})
	})
}

type uploadJSON struct {
	identityJSON
	Name        string  `json:"name"`
	Size        int64   `json:"size_in_bytes"`
	DownloadURL string  `json:"archive_download_url"`
	Expired     bool    `json:"expired"`
	Digest      *string `json:"digest"`
	CreatedAt   *string `json:"created_at"`
	UpdatedAt   *string `json:"updated_at"`
	ExpiresAt   *string `json:"expires_at"`
	Run         struct {
		ID     int64  `json:"id"`
		Branch string `json:"head_branch"`
		SHA    string `json:"head_sha"`
	} `json:"workflow_run"`
}

func (c *call) uploadJSON(u upload) uploadJSON {
	address, body := c.api("actions", "artifacts", u.ID), u.body()
	row := uploadJSON{
		identityJSON: identify(u.ID, address), Name: u.Name, Size: body.Size(), DownloadURL: address + "/zip", Expired: u.Expired,
		CreatedAt: githubTime(u.CreatedAt), UpdatedAt: githubTime(u.CreatedAt), ExpiresAt: githubTime(u.CreatedAt.AddDate(0, 0, 90)),
	}
	row.Run.ID, row.Run.Branch, row.Run.SHA = u.run.ID, u.run.Branch, u.run.SHA
	// The digest may be null, which spares hashing a large body for every list.
	if hash := sha256.New(); row.Size <= maxDeflated && body.Copy(hash) == nil {
		row.Digest = orNull(fmt.Sprintf("sha256:%x", hash.Sum(nil)))
	}
	return row
}

// actionsBlob finds jobs/{id} or artifacts/{id}. A running job has no blob yet.
func (c *call) actionsBlob(path []string) (answer reply, found bool) {
	if len(path) != 2 {
		return answer, false
	}
	switch id := argID(path[1]); path[0] {
	case "jobs":
		if job := c.actions.job(id); job != nil && job.Status == Completed {
			return ok("text/plain", job.Log), true
		}
	case "artifacts":
		if u := c.actions.upload(id); u.RunArtifact != nil {
			if u.Raw != nil {
				return ok(typeBinary, *u.Raw), true
			}
			return ok("zip", u.body()), true
		}
	}
	return answer, false
}
