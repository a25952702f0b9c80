package azdolive

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// apiVersion is what is asked for first. Azure DevOps Server 2020 stops at 6, and 2019 at 5.
const apiVersion = "7.0"

var (
	versionParameter = text.LazyRegexp(`(^|&)api-version=(\d+)\.\d+(-preview[.\d]*)?`)
	versionNumber    = text.LazyRegexp(`(\d+)\.\d+`)
)

// serverVersions is what a server's refusals have taught of its API versions. It is safe for concurrent use.
type serverVersions struct {
	mu sync.Mutex
	// major is the server's latest major version, or 0 until it has refused one. Its minor versions are not used, since
	// the last of them can be a preview on every route.
	major int
	// preview has the resources whose route is still a preview there.
	preview map[*providers.Class]bool
}

// Fit implements live.Versions.
func (v *serverVersions) Fit(class *providers.Class, target *url.URL) *url.URL {
	asked := versionParameter().FindStringSubmatch(target.RawQuery)
	if asked == nil {
		return target
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	parameter := asked[0]
	if major, _ := strconv.Atoi(asked[2]); v.major > 0 && major > v.major {
		parameter = asked[1] + "api-version=" + strconv.Itoa(v.major) + ".0"
	}
	if v.preview[class] && !strings.Contains(parameter, "-preview") {
		parameter += "-preview"
	}
	fitted := *target
	fitted.RawQuery = strings.Replace(target.RawQuery, asked[0], parameter, 1)
	return &fitted
}

// Learn implements live.Versions. It goes by the exception's type, since a server words its messages in its own language.
func (v *serverVersions) Learn(class *providers.Class, body []byte) {
	var refusal struct{ TypeKey, Message string }
	if json.Unmarshal(body, &refusal) != nil {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case refusal.TypeKey == "VssVersionOutOfRangeException" || strings.Contains(refusal.Message, "latest REST API version"):
		// The message names the version that was asked for and the latest, which is the lower.
		for _, number := range versionNumber().FindAllStringSubmatch(refusal.Message, -1) {
			if major, _ := strconv.Atoi(number[1]); major > 0 && (v.major == 0 || major < v.major) {
				v.major = major
			}
		}
	case refusal.TypeKey == "VssInvalidPreviewVersionException" || strings.Contains(refusal.Message, "-preview flag"):
		if v.preview == nil {
			v.preview = map[*providers.Class]bool{}
		}
		v.preview[class] = true
	}
}
