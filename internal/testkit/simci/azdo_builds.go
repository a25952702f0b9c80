package simci

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	defaultBuildPage = 1000
	maxBuildPage     = 5000
	defaultChanges   = 50
	maxChanges       = 200
	maxChangeMessage = 100
)

type buildJSON struct {
	Links             linksJSON         `json:"_links"`
	ID                int64             `json:"id"`
	BuildNumber       string            `json:"buildNumber"`
	Status            string            `json:"status"`
	Result            string            `json:"result,omitempty"`
	Reason            string            `json:"reason,omitempty"`
	QueueTime         string            `json:"queueTime,omitempty"`
	StartTime         string            `json:"startTime,omitempty"`
	FinishTime        string            `json:"finishTime,omitempty"`
	LastChangedDate   string            `json:"lastChangedDate,omitempty"`
	URL               string            `json:"url"`
	URI               string            `json:"uri"`
	SourceBranch      string            `json:"sourceBranch"`
	SourceVersion     string            `json:"sourceVersion"`
	Definition        Definition        `json:"definition"`
	Project           nameJSON          `json:"project"`
	Repository        repositoryJSON    `json:"repository"`
	RequestedFor      personJSON        `json:"requestedFor"`
	Tags              []string          `json:"tags"`
	TriggerInfo       map[string]string `json:"triggerInfo,omitempty"`
	Parameters        string            `json:"parameters,omitempty"`
	ValidationResults []validationJSON  `json:"validationResults"`
}

type linksJSON struct {
	Web struct {
		Href string `json:"href"`
	} `json:"web"`
}

// nameJSON refers to something by an id that is a string, even where that id is a number elsewhere.
type nameJSON struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

type repositoryJSON struct {
	ID   string `json:"id"`
	Type string `json:"type"`
}

type personJSON struct {
	DisplayName string `json:"displayName"`
}

type validationJSON struct {
	Result  string `json:"result"`
	Message string `json:"message"`
}

func (c *call) buildRecord(b *Build) reply { return okJSON(c.buildJSON(b)) }

func (c *call) buildJSON(b *Build) buildJSON {
	out := buildJSON{
		ID: b.ID, BuildNumber: b.Number, Status: b.Status, Reason: b.Reason,
		QueueTime: azdoTime(b.QueueTime), StartTime: azdoTime(b.StartTime), LastChangedDate: azdoTime(b.lastChanged()),
		URL: c.apiURL(b, "build", "Builds", b.ID), URI: buildURIPrefix + decimal(b.ID),
		SourceBranch: b.Branch, SourceVersion: b.SourceVersion, Definition: b.Definition,
		Project: nameJSON{b.ProjectID, b.Project}, Repository: repositoryJSON{b.Repository, cmp.Or(b.RepositoryType, "GitHub")},
		RequestedFor: personJSON{b.RequestedFor}, Tags: append([]string{}, b.Tags...), TriggerInfo: b.TriggerInfo,
		ValidationResults: mapped(b.ValidationErrors, func(m string) validationJSON { return validationJSON{"error", m} }),
	}
	out.Links.Web.Href = b.page(c.AzdoURL, b.ProjectID)
	if b.Status == Completed {
		out.Result, out.FinishTime = b.Result, azdoTime(b.FinishTime)
	}
	if number := b.TriggerInfo["pr.number"]; number != "" {
		out.Parameters = encode(map[string]string{
			"system.pullRequest.pullRequestNumber": number,
			"system.pullRequest.targetBranch":      "main",
		})
	}
	return out
}

func (b *Build) lastChanged() time.Time { return cmp.Or(b.FinishTime, b.StartTime, b.QueueTime) }

// position is a build's place in a list. Tokens hold one, so a new build does not shift the later pages.
type position struct {
	time time.Time
	id   int64
}

// buildOrder sorts by one of a build's times, which is also the time that minTime and maxTime filter.
type buildOrder struct {
	field     string
	ascending bool
}

func (c *call) buildOrder() buildOrder {
	c.list("queryOrder", "finishTimeAscending", "finishTimeDescending", "queueTimeAscending", "queueTimeDescending",
		"startTimeAscending", "startTimeDescending")
	field, direction, _ := strings.Cut(strings.ToLower(c.param("queryOrder")), "time")
	return buildOrder{field, direction == "ascending"}
}

// position puts a build that lacks the time at the old end, so the default order shows running builds last.
func (o buildOrder) position(b *Build) position {
	switch {
	case o.field == "queue":
		return position{b.QueueTime, b.ID}
	case o.field == "start":
		return position{b.StartTime, b.ID}
	case b.Status == Completed:
		return position{b.FinishTime, b.ID}
	}
	return position{id: b.ID}
}

func (o buildOrder) compare(a, b position) int {
	if !o.ascending {
		a, b = b, a
	}
	return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.id, b.id))
}

const tokenTimeLayout = "2006-01-02T15:04:05.000000000-07:00"

func (p position) token() string { return p.time.UTC().Format(tokenTimeLayout) + "|" + decimal(p.id) }

func parsePosition(token string) (p position, err error) {
	moment, id, _ := strings.Cut(token, "|")
	if p.time, err = time.Parse(tokenTimeLayout, moment); err == nil {
		_, err = fmt.Sscan(id, &p.id)
	}
	return p, err
}

func (c *call) buildList() reply {
	order := c.buildOrder()
	builds := slices.DeleteFunc(slices.Clone(c.builds), c.buildExcluder(order))
	slices.SortFunc(builds, func(a, b *Build) int { return order.compare(order.position(a), order.position(b)) })
	if token := c.param("continuationToken"); token != "" {
		from, err := parsePosition(token)
		if err != nil {
			c.reject("continuationToken")
		}
		builds = slices.DeleteFunc(builds, func(b *Build) bool { return order.compare(order.position(b), from) < 0 })
	}
	page := window(builds, 0, pageSize(c.number("$top"), defaultBuildPage, maxBuildPage, c.options.PageSize))
	answer := okJSON(listOf(mapped(page, c.buildJSON)))
	if len(page) < len(builds) {
		return answer.with(continuationHeader, order.position(builds[len(page)]).token())
	}
	return answer
}

// buildExcluder returns a test for the builds that the request's filters leave out.
func (c *call) buildExcluder(order buildOrder) func(*Build) bool {
	definitions, tags := c.list("definitions"), c.list("tagFilters")
	statuses := c.list("statusFilter", "none", "notStarted", InProgress, "cancelling", "postponed", Completed, "all")
	results := c.list("resultFilter", "none", Succeeded, "partiallySucceeded", Failed, Canceled)
	reasons, branch, number := c.list("reasonFilter"), c.param("branchName"), c.param("buildNumber")
	repositories, repositoryTypes := c.list("repositoryId"), c.list("repositoryType")
	if len(repositories) > 0 && len(repositoryTypes) == 0 {
		c.reject("repositoryType")
	}
	from, to := c.moment("minTime"), c.moment("maxTime")
	return func(b *Build) bool {
		at := order.position(b).time
		kept := c.inProject(b) && !b.Deleted && allows(definitions, decimal(b.Definition.ID)) &&
			allows(statuses, b.Status) && allows(results, b.Result) && allows(reasons, b.Reason) &&
			allows(repositories, b.Repository) && allows(repositoryTypes, cmp.Or(b.RepositoryType, "GitHub")) &&
			(branch == "" || branch == b.Branch) && matchesGlob(number, b.Number) &&
			!slices.ContainsFunc(tags, func(tag string) bool { return !containsFold(b.Tags, tag) }) &&
			!at.Before(from) && (to.IsZero() || !at.IsZero() && !at.After(to))
		return !kept
	}
}

func (c *call) definitionList() reply {
	definitions := []Definition{}
	for _, b := range c.builds {
		d := b.Definition
		if c.inProject(b) && matchesGlob(c.param("name"), d.Name) {
			definitions = append(definitions, d)
		}
	}
	c.list("queryOrder", "definitionNameAscending")
	slices.SortFunc(definitions, func(a, b Definition) int { return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return tokenPage(c, slices.Compact(definitions), defaultBuildPage)
}

type changeJSON struct {
	ID               string     `json:"id"`
	Message          string     `json:"message"`
	MessageTruncated bool       `json:"messageTruncated,omitempty"`
	Type             string     `json:"type"`
	Author           personJSON `json:"author"`
	Timestamp        string     `json:"timestamp,omitempty"`
	DisplayURI       string     `json:"displayUri"`
}

func (c *call) changeList(b *Build) reply {
	return tokenPage(c, mapped(window(b.Changes, 0, maxChanges), b.changeJSON), defaultChanges)
}

func (b *Build) changeJSON(change Change) changeJSON {
	message := clip(change.Message, maxChangeMessage)
	return changeJSON{
		change.ID, message, message != change.Message, "GitHub", personJSON{change.Author}, azdoTime(change.Time),
		"https://github.com/" + b.Repository + "/commit/" + change.ID,
	}
}
