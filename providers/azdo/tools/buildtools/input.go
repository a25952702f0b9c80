package buildtools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

const (
	defaultTop        = 20
	projectionCompact = "compact"
)

// Input is the input of azdo_builds. Handlers expect it with its defaults, as tools.Tool.Call binds it.
type Input struct {
	Org              string   `json:"org" doc:"Or a build URL"`
	Project          string   `json:"project"`
	Top              int      `json:"top" default:"20" min:"1" max:"2147483647"`
	Branch           string   `json:"branch"`
	PRNumber         string   `json:"prNumber"`
	DefinitionID     *int64   `json:"definitionId" min:"1" doc:"Pipeline id"`
	Status           string   `json:"status" enum:"all,cancelling,completed,inProgress,none,notStarted,postponed"`
	MinTime          string   `json:"minTime" doc:"ISO 8601, on queryOrder's time"`
	MaxTime          string   `json:"maxTime" doc:"Inclusive"`
	QueryOrder       string   `json:"queryOrder" doc:"(queue|start|finish)Time(Ascending|Descending)"`
	DefinitionName   string   `json:"definitionName" doc:"Exact or glob"`
	BuildNumber      string   `json:"buildNumber" doc:"Exact or glob"`
	Tags             []string `json:"tags" doc:"All required"`
	Result           string   `json:"result" enum:"none,succeeded,partiallySucceeded,failed,canceled"`
	Reason           string   `json:"reason" doc:"pullRequest, schedule, manual..."`
	RepositoryID     string   `json:"repositoryId" doc:"dotnet/runtime"`
	RepositoryType   string   `json:"repositoryType" doc:"GitHub, TfsGit"`
	Projection       string   `json:"projection" default:"full" enum:"full,compact"`
	Offset           int      `json:"offset" default:"0" min:"0" max:"2147483647"`
	Limit            *int     `json:"limit" min:"1" max:"2147483647" doc:"Same as top"`
	ViewID           string   `json:"viewId" doc:"From Next"`
	MaxResponseBytes int      `json:"maxResponseBytes" default:"12288"`
	Delivery         string   `json:"delivery" default:"auto" enum:"auto,inline,file,chunked"`
	All              bool     `json:"all" default:"false" doc:"Every match"`
	Last             string   `json:"last" doc:"Window: 24h, 7d"`
	After            string   `json:"after" doc:"From Next"`
}

// ToFile reports whether the caller asked for an evidence file whatever the page's size.
func (in Input) ToFile() bool { return in.Delivery == "file" || in.Delivery == "chunked" }

// tidied leaves the size of the page in Top alone.
func (in Input) tidied() (Input, error) {
	if in.Limit != nil {
		if in.Top != defaultTop && in.Top != *in.Limit {
			return in, fmt.Errorf("top is %d and limit is %d, but they are the same thing; give one", in.Top, *in.Limit)
		}
		in.Top, in.Limit = *in.Limit, nil
	}
	if in.All {
		in.Offset, in.After = 0, ""
	}
	in.ViewID, in.After = strings.ToLower(strings.TrimSpace(in.ViewID)), strings.TrimSpace(in.After)
	return in, nil
}

func (in Input) query(site azdo.Site) (azdo.Query, error) {
	project, err := site.ParseProject(in.Org, in.Project)
	if err != nil {
		return azdo.Query{}, err
	}
	q := azdo.Query{
		Org: project.Org, Project: project.Name, DefinitionName: in.DefinitionName, DefinitionID: *cmp.Or(in.DefinitionID, new(int64)),
		Branch: in.Branch, PRNumber: in.PRNumber, BuildNumber: in.BuildNumber, Tags: in.Tags,
		Status: in.Status, Result: in.Result, Reason: in.Reason, RepositoryID: in.RepositoryID, RepositoryType: in.RepositoryType,
		QueryOrder: in.QueryOrder, Last: in.Last,
	}
	if q.MinTime, err = providers.ParseMinTime(in.MinTime); err != nil {
		return q, fmt.Errorf("minTime: %w", err)
	}
	if q.MaxTime, err = providers.ParseMaxTime(in.MaxTime); err != nil {
		return q, fmt.Errorf("maxTime: %w", err)
	}
	return q.Normalize()
}

// argv returns the command that asks the same, without the flag that chooses its output.
func (in Input) argv() []string {
	argv, args := []string{"azdo", "builds"}, tools.ActionFor(toolName, in).Arguments
	delete(args, "maxResponseBytes")
	for _, param := range Tool().Params() {
		raw, given := args[param.Name]
		if !given {
			continue
		}
		argv = append(argv, "--"+text.Kebab(param.Name))
		value := string(raw)
		switch {
		case param.Type == tools.TypeBoolean:
			continue
		case param.Type == tools.TypeString:
			_ = json.Unmarshal(raw, &value) // It was encoded from a string.
		case param.Type == tools.TypeArray && !slices.ContainsFunc(in.Tags, breaksCommaList):
			value = strings.Join(in.Tags, ",")
		}
		argv = append(argv, value)
	}
	return argv
}

func breaksCommaList(tag string) bool { return strings.ContainsAny(tag, ",[") }
