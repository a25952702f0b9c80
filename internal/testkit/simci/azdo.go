package simci

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const continuationHeader = "X-Ms-Continuationtoken"

const azdoParams = `api-version $top $skip continuationToken reply_to queryOrder name definitions tagFilters statusFilter resultFilter
	reasonFilter branchName buildNumber repositoryId repositoryType minTime maxTime startLine artifactName $format format subPath
	itemPath isShallow buildUri includeRunDetails detailsToInclude outcomes testSubResultId
	fromBuildId toBuildId baseVersion baseVersionType targetVersion targetVersionType diffCommonCommit top`

// projectRoutes follow /{org}/{project}/_apis/.
var projectRoutes = []route{
	{"build/builds", (*call).buildList},
	{"build/definitions", (*call).definitionList},
	{"build/builds/*", withBuild((*call).buildRecord)},
	{"build/builds/*/timeline", withBuild((*call).timeline)},
	{"build/builds/*/timeline/*", withBuild((*call).timeline)},
	{"build/builds/*/logs", withBuild((*call).logList)},
	{"build/builds/*/logs/*", withBuild((*call).log)},
	{"build/builds/*/changes", withBuild((*call).changeList)},
	{"build/builds/*/artifacts", withBuild((*call).artifactList)},
	{"build/changes", (*call).changesBetweenBuilds},
	{"git/repositories/*/diffs/commits", (*call).gitDiff},
	{"git/repositories/*/commits/*/changes", (*call).gitCommitChanges},
	{"artifact/*/content", (*call).pipelineArtifact},
	{"test/runs", (*call).runList},
	{"test/runs/*/attachments", withRun((*call).runAttachments)},
	{"test/runs/*/attachments/*", withRun((*call).runAttachments)},
	{"test/runs/*/results", withRun((*call).resultList)},
	{"test/runs/*/results/*", withRun((*call).resultRecord)},
	{"test/runs/*/results/*/attachments", withRun((*call).resultAttachments)},
	{"test/runs/*/results/*/attachments/*", withRun((*call).resultAttachments)},
}

// orgRoutes follow /{org}/.
var orgRoutes = []route{{"_apis/resources/containers/*", (*call).containerItem}}

func (c *call) azdo() reply {
	if c.options.AzdoServerVersion != 0 {
		if refusal, refused := c.enterServer(); refused {
			return refusal
		}
	}
	if c.path[0] == "_signin" {
		return signInPage(http.StatusNonAuthoritativeInfo)
	}
	if !c.admitted() {
		return c.refusal()
	}
	if _, inProject := matchPath("*/*/_apis/**", c.path); !inProject {
		return c.dispatch(orgRoutes, c.path[1:])
	}
	if !c.projects[project{strings.ToLower(c.path[0]), strings.ToLower(c.path[1])}] {
		return c.failure(http.StatusNotFound, "ProjectDoesNotExistWithNameException",
			"TF200016: The following project does not exist: "+c.path[1]+".")
	}
	return c.dispatch(projectRoutes, c.path[3:])
}

func (c *call) admitted() bool {
	token, authorization := c.options.Token, c.request.Header.Get("Authorization")
	if token == "" {
		return true
	}
	if authorization == "" {
		_, tests := matchPath("*/*/_apis/test/**", c.path)
		return !tests && !c.options.Private
	}
	_, password, _ := c.request.BasicAuth()
	return password == token || authorization == "Bearer "+token
}

func (c *call) refusal() reply {
	if c.request.Header.Get("X-TFS-FedAuthRedirect") != "Suppress" || c.options.IgnoreSuppress {
		return redirect(c.AzdoURL + "/_signin?reply_to=" + url.QueryEscape(c.request.URL.Path))
	}
	return c.failure(http.StatusUnauthorized, "UnauthorizedRequestException",
		"TF400813: The user is not authorized to access this resource.").with("WWW-Authenticate", "Bearer")
}

func azdoFailure(status int, kind, message string) reply {
	return respondJSON(status, struct {
		ID        string `json:"$id"`
		Message   string `json:"message"`
		TypeKey   string `json:"typeKey"`
		ErrorCode int    `json:"errorCode"`
		EventID   int    `json:"eventId"`
	}{"1", message, cmp.Or(kind, "VssServiceException"), 0, 3000})
}

func signInPage(status int) reply {
	return respond(status, typeHTML, Text("\r\n\r\n<!DOCTYPE html>\r\n<html lang=\"en-US\">\r\n"+
		"<head><title>Azure DevOps Services | Sign In</title></head>\r\n<body>Sign in to continue.</body>\r\n</html>\r\n"))
}

// inProject reports whether b belongs to the project in the request's path.
func (c *call) inProject(b *Build) bool {
	return strings.EqualFold(b.Org, c.path[0]) &&
		(strings.EqualFold(b.Project, c.path[1]) || strings.EqualFold(b.ProjectID, c.path[1]))
}

// projectBuild returns a build of the request's project that has not been deleted, or nil.
func (c *call) projectBuild(id string) *Build {
	for _, b := range c.builds {
		if decimal(b.ID) == id && c.inProject(b) && !b.Deleted {
			return b
		}
	}
	return nil
}

func withBuild(handle func(*call, *Build) reply) func(*call) reply {
	return func(c *call) reply {
		b := c.projectBuild(c.args[0])
		if b == nil {
			return c.notFound("BuildNotFoundException", "build "+c.args[0])
		}
		return handle(c, b)
	}
}

// apiURL is an address inside an answer. Those name the project by its id.
func (c *call) apiURL(b *Build, segments ...any) string {
	return link(link(c.AzdoURL, b.Org, b.ProjectID, "_apis"), segments...)
}

func listOf[T any](rows []T) any {
	return struct {
		Count int `json:"count"`
		Value []T `json:"value"`
	}{len(rows), rows}
}

// offsetToken has characters that break it unless the client escapes them.
func offsetToken(offset int) string { return fmt.Sprintf("%d+&=", offset) }

// tokenPage answers with one page of rows, and announces the next.
func tokenPage[T any](c *call, rows []T, fallbackTop int) reply {
	offset := 0
	if token := c.param("continuationToken"); token != "" {
		if _, err := fmt.Sscanf(token, "%d+&=", &offset); err != nil || offset < 0 {
			c.reject("continuationToken")
			return reply{}
		}
	}
	page := window(rows, offset, pageSize(c.number("$top"), fallbackTop, maxBuildPage, c.options.PageSize))
	answer := okJSON(listOf(page))
	if next := offset + len(page); next < len(rows) {
		return answer.with(continuationHeader, offsetToken(next))
	}
	return answer
}

// azdoTime has from none to seven digits of fraction, and is empty for the zero time.
func azdoTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.9999999Z")
}

// serverDirectory is the virtual directory in which Azure DevOps Server keeps its collections.
const serverDirectory = "tfs"

// enterServer takes the virtual directory off the path, and refuses what Azure DevOps Server would: a version past its
// latest, and without -preview one that it has not released. Test attachments are a preview in every version.
func (c *call) enterServer() (refusal reply, refused bool) {
	if len(c.path) < 2 || c.path[0] != serverDirectory {
		return c.failure(http.StatusNotFound, "HttpException", "No route has the path "+c.request.URL.Path), true
	}
	c.path = c.path[1:]
	text, _, isPreview := strings.Cut(c.param("api-version"), "-preview")
	asked, _ := strconv.ParseFloat(text, 64)
	latest := c.options.AzdoServerVersion
	switch {
	case asked > latest:
		return c.failure(http.StatusBadRequest, "VssVersionOutOfRangeException", fmt.Sprintf(
			"The requested REST API version of %s is out of range for this server. "+
				"The latest REST API version this server supports is %.1f.", text, latest)), true
	case text != "" && !isPreview && (asked > 6 || slices.Contains(c.path, "attachments")):
		return c.failure(http.StatusBadRequest, "VssInvalidPreviewVersionException", fmt.Sprintf(
			"The requested version %q of the resource is under preview. "+
				"The -preview flag must be supplied in the api-version for such requests.", text)), true
	}
	return refusal, false
}
