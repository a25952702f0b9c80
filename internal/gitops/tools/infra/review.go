package infra

import (
	"context"
	"fmt"

	"github.com/hlx/hlx/internal/gitops/checks"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	maxReviewBytes    = 8 << 20
	maxReviewFindings = 200
)

type reviewInput struct {
	Content string `json:"yaml_content" required:"true" alias:"yaml,content" doc:"One or more YAML or JSON documents"`
}

type reviewData struct {
	Findings  []Finding `json:"findings"`
	Documents int       `json:"documents"`
	Totals
	Unread
}

func review(ctx context.Context, env *tools.Env, in reviewInput) (answer Answer[reviewData], err error) {
	if len(in.Content) > maxReviewBytes {
		return answer, fmt.Errorf("yaml_content is longer than %d MiB; review a part of it, or use check_manifests", maxReviewBytes>>20)
	}
	documents := kube.ParseDocuments([]byte(in.Content))
	objects, problems := kube.ObjectsOf("", documents)
	graph, note := &kube.Graph{}, ""
	if len(objects) == 0 {
		note = " It holds no Kubernetes object to check."
	} else if graph, err = loadGraph(ctx, env); ctx.Err() != nil {
		return answer, ctx.Err()
	} else if evidence.IsDamage(err) {
		return answer, err
	} else if err != nil {
		message := err.Error()
		if failure := providers.AsError(err); failure != nil {
			message = failure.Message
		}
		graph = &kube.Graph{Problems: []kube.Problem{{Message: "references were resolved in the text alone: " + message}}}
	}
	rows, totals := present(checks.Review(graph, objects, problems))
	data := reviewData{Findings: firstOf(rows, maxReviewFindings), Documents: len(documents), Totals: totals, Unread: unreadOf(graph.Problems)}
	if len(rows) > maxReviewFindings {
		note += fmt.Sprintf(" Showing the first %d; review fewer documents to see the rest.", maxReviewFindings)
	}
	result := fmt.Sprintf("Reviewed %s: %s.", text.Count(len(documents), "document"), totals) + lead(rows) + note + data.note()
	return Answered(result, filesOf(data.Findings), data), nil
}
