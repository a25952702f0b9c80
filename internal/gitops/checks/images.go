package checks

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
)

var (
	// imageForm is the grammar of the OCI distribution specification: an optional registry, a path, a tag and a digest.
	imageForm = sync.OnceValue(func() *regexp.Regexp {
		const part = `[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*`
		return regexp.MustCompile(`^(?:(?:[a-zA-Z0-9][a-zA-Z0-9.-]*|\[[0-9a-fA-F:]+\])(?::\d+)?/)?` + part + `(?:/` + part + `)*` +
			`(?::(\w[\w.-]{0,127}))?(@sha256:[0-9a-f]{64}|@sha(?:384|512):[0-9a-f]{96,128})?$`)
	})
	// standIn is a name that a pipeline is to replace, such as IMAGE_NAME, __tag__ or <registry>.
	standIn = text.LazyRegexp(`(^|[/:])[A-Z][A-Z0-9_-]+($|[/:])|__\w+__|<[\w .-]+>|%\w+%|#\{|^_$`)
)

func checkImages(s subject) {
	for _, container := range s.Containers() {
		name, policy := container.Text("name"), container.Get("imagePullPolicy")
		if severity, fault := judgeImage(container.Text("image")); fault != "" && !s.Is("DeploymentConfig") && (severity == Error || !s.Unit.Retagged) {
			finding := s.report(severity, container.Nearest("image"), "container %s %s", name, fault)
			if finding.Target = container.Text("image"); s.Unit.Retagged {
				finding.unless("its images are replaced when it is deployed")
			}
		}
		switch text := policy.Text(); {
		case text == "Never":
			s.report(Warning, policy, "container %s has imagePullPolicy Never, so its image must be on every node", name).byConvention()
		case !slices.Contains([]string{"", "Always", "IfNotPresent"}, text) && !kube.IsPlaceholder(text):
			s.report(Error, policy, "container %s has imagePullPolicy %s, which must be Always, IfNotPresent or Never", name, text)
		}
	}
}

// judgeImage returns what is wrong with a reference, as the end of a sentence about its container.
func judgeImage(image string) (Severity, string) {
	match, has := imageForm().FindStringSubmatch(image), "has the image "+image
	switch {
	case image == "":
		return Error, "has no image"
	case hasAny(image, "<no value>", "<nil>", "%!"):
		return Error, has + ", for which a template was given no value"
	case kube.IsPlaceholder(image) || image == "auto" || strings.HasPrefix(image, "ko://"):
		return Info, "" // Istio fills in auto, and ko its own scheme.
	case strings.HasSuffix(image, ":") || strings.Contains(image, ":@"):
		return Error, has + ", whose tag is empty (InvalidImageName)"
	case match == nil && standIn().MatchString(image):
		return Warning, has + ", which is not valid unless a pipeline replaces it (InvalidImageName)"
	case match == nil:
		return Error, has + ", which is not a valid reference: it must be [registry/]lower-case-path[:tag][@digest] (InvalidImageName)"
	case match[2] == "" && match[1] == "":
		return Warning, has + " with no tag, which means latest and can change between pulls"
	case match[2] == "" && match[1] == "latest":
		return Warning, has + ", whose tag can change between pulls"
	}
	return Info, ""
}
