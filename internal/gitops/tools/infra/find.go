package infra

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

const findName = "find_k8s_objects"

type findInput struct {
	Kind       string `json:"kind" doc:"Whole kind, in any letter case"`
	Name       string `json:"name" doc:"Part of the name. A pod's name finds its workload"`
	Namespace  string `json:"namespace" doc:"Whole namespace"`
	MaxResults int    `json:"max_results" default:"10" min:"1" max:"1000" doc:"Most objects to return"`
	Page
}

// Object is one object of the repository.
type Object struct {
	Identity
	Origin
	Images []Image `json:"images,omitempty"`
}

// Identity names an object. Its namespace is null if it states none and nothing deploys it to one.
type Identity struct {
	Kind      string     `json:"kind"`
	Name      string     `json:"name"`
	Namespace tools.Null `json:"namespace"`
}

func identityOf(o *kube.Object) Identity {
	return Identity{shown(o.Kind), shown(o.Name), tools.Null(shown(o.Namespace))}
}

// Image is what a container runs, and where that is written.
type Image struct {
	Container string      `json:"container"`
	Image     string      `json:"image"`
	File      string      `json:"file"`
	Line      int         `json:"line"`
	Values    *kube.Place `json:"values,omitempty"`
}

type findData struct {
	Objects []Object `json:"objects"`
	Paging
	Unread
}

func find(ctx context.Context, env *tools.Env, in findInput) (Answer[findData], error) {
	graph, err := loadGraph(ctx, env)
	if err != nil {
		return Answer[findData]{}, err
	}
	objects, note := in.matching(graph.Objects)
	groups := copies(objects, func(o *kube.Object) (images string) {
		for _, container := range o.Containers() {
			images += container.Text("image") + " "
		}
		return images
	})
	listed, paging := page(groups, in.Offset, in.MaxResults, findName, in)
	data := findData{Objects: []Object{}, Paging: paging, Unread: unreadOf(graph.Problems)}
	var files []string
	for _, group := range listed {
		data.Objects, files = append(data.Objects, Object{identityOf(group[0]), originOf(group), imagesOf(group[0])}), append(files, group[0].File)
	}
	return Answered("Found "+text.Count(len(groups), "object")+"."+note+data.Paging.note(len(listed))+data.Unread.note(), files, data), nil
}

// matching returns the objects, and a note on what a strict reading of the filters would miss.
func (in findInput) matching(all []*kube.Object) (objects []*kube.Object, note string) {
	kind, namespace := strings.TrimSpace(in.Kind), strings.TrimSpace(in.Namespace)
	ofKind := where(all, func(o *kube.Object) bool { return kind == "" || strings.EqualFold(o.Kind, kind) })
	if objects = where(ofKind, func(o *kube.Object) bool { return hasName(o, in.Name) }); len(objects) == 0 {
		if strings.EqualFold(kind, "Pod") {
			ofKind = all
		}
		if objects = where(ofKind, func(o *kube.Object) bool { return ownsPod(o, in.Name) }); len(objects) > 0 {
			slices.SortStableFunc(objects, func(a, b *kube.Object) int { return len(b.Name) - len(a.Name) })
			note = " No object has that name; these workloads name their pods so."
		}
	}
	if len(ofKind) == 0 {
		kinds := text.Map(all, func(o *kube.Object) string { return o.Kind })
		if near := kube.Nearest(kind, kinds); near != "" {
			note = " Did you mean the kind " + shown(near) + "?"
		}
	}
	if namespace == "" {
		return objects, note
	}
	floating := where(objects, func(o *kube.Object) bool { return o.Namespace == "" && !o.ClusterWide() })
	if more := len(copies(floating, func(*kube.Object) string { return "" })); more > 0 {
		note += fmt.Sprintf(" Not listed: %s with no namespace, which may be deployed to that one; leave namespace out to see all.", text.Count(more, "object"))
	}
	return where(objects, func(o *kube.Object) bool { return strings.EqualFold(o.Namespace, namespace) }), note
}

func imagesOf(workload *kube.Object) (images []Image) {
	for _, container := range workload.Containers() {
		image := container.Nearest("image")
		at := workload.Place(image)
		images = append(images, Image{shown(container.Text("name")), shown(image.Text()), at.File, at.Line, placeOf(workload.ValuesPlace(image))})
	}
	return images
}
