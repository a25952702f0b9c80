package evidence

import (
	"fmt"
	"net/url"
	"strconv"

	"github.com/hlx/hlx/providers"
)

// Render is one way to render a chart. Its paths are relative to the checkout.
type Render struct {
	Chart string
	// ValueFiles are applied in order, over the chart's own.
	ValueFiles []string
	// Release defaults to the name of the chart's folder, and Namespace to "default".
	Release, Namespace string
	// OverridesFile and OverridesLine locate the "helm" key of an Argo CD source, whose values, valuesObject and
	// parameters are applied last. A key names the place and not the values, which may be long or secret.
	OverridesFile string
	OverridesLine int
}

// Ref returns the resource that holds the rendering.
func (r Render) Ref() providers.Ref {
	query := url.Values{"values": r.ValueFiles}
	for name, value := range map[string]string{"release": r.Release, "namespace": r.Namespace, "overrides": r.OverridesFile} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if r.OverridesFile != "" {
		query.Set("line", strconv.Itoa(r.OverridesLine))
	}
	return ClassChart.Of(providers.Resource{Path: r.Chart, Query: query.Encode()})
}

// RenderOf is the inverse of Render.Ref.
func RenderOf(ref providers.Ref) (Render, error) {
	query, err := url.ParseQuery(ref.Query)
	line, _ := strconv.Atoi(query.Get("line")) // The comparison below refuses what is no number.
	render := Render{
		Chart: ref.Path, ValueFiles: query["values"], Release: query.Get("release"), Namespace: query.Get("namespace"),
		OverridesFile: query.Get("overrides"), OverridesLine: line,
	}
	if err != nil || render.Ref().Key() != ref.Key() {
		return Render{}, fmt.Errorf("%.200q names no way to render a chart", ref.Key())
	}
	return render, nil
}
