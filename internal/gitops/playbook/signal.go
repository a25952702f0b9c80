package playbook

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
)

// weight ranks signals. Messages nest, as when Argo CD quotes Helm or a probe quotes a refused connection, and the one
// that is nearest to the fault should choose the playbook.
type weight int

const (
	// hint is heard in other troubles too.
	hint weight = iota + 1
	// symptom says that something failed, and often quotes why.
	symptom
	// state is a component's own verdict.
	state
	// cause names the fault.
	cause
)

// signal is a kind of message that tells one pattern from the rest.
type signal struct {
	name   string
	weight weight
	forms  []form
}

// say takes regular expressions over Words, each of which starts and ends with a whole word. NAME stands for an
// object's name, quoted or not, and GAP for a few words.
func say(name string, w weight, expressions ...string) signal {
	s := signal{name: name, weight: w}
	expand := strings.NewReplacer("NAME", `["'(\[]?[\w.:/@*-]*["')\]]?`, "GAP", `.{0,120}?`)
	for _, expression := range expressions {
		s.forms = append(s.forms, newForm(`\b(?:`+expand.Replace(expression)+`)\b`))
	}
	return s
}

// form compiles its expression only once a text holds the words that it needs.
type form struct {
	literals []string
	regexp   func() *regexp.Regexp
}

var signals = sync.OnceValue(signalTable)

func newForm(expression string) form {
	f := form{regexp: text.LazyRegexp(expression)}
	if parsed, err := syntax.Parse(expression, syntax.Perl); err == nil {
		for _, literal := range logtext.RequiredLiterals(parsed) {
			f.literals = append(f.literals, strings.ToLower(literal))
		}
	}
	return f
}

func (s signal) matches(words Words) bool {
	holds := func(literal string) bool { return strings.Contains(string(words), literal) }
	return slices.ContainsFunc(s.forms, func(f form) bool {
		return (f.literals == nil || slices.ContainsFunc(f.literals, holds)) && f.regexp().MatchString(string(words))
	})
}

// signalTable follows the wording of kubelet, the API server, Argo CD, Helm, the common ingress and Gateway
// controllers and Envoy, and a few ways in which people say the same.
func signalTable() map[Pattern][]signal {
	return map[Pattern][]signal{
		ArgoCDOutOfSync: {
			say("Argo CD cannot read the source", cause, `app path does not exist`, `unable to resolve NAME to a commit sha`),
			say("Flux cannot read the source", cause, `kustomization path not found`),
			say("the Argo CD project refuses the application", cause, `(is|are) not permitted in project`, `referencing project NAME which does not exist`,
				`do not match any of the allowed destinations`),
			say("an Application is not valid", symptom, `application spec (for \S+ )?is invalid`, `application\.argoproj\.io NAME is invalid`),
			say("Argo CD reports an error condition", symptom, `comparisonerror`, `invalidspecerror`, `syncerror`, `sharedresourcewarning`,
				`failed to load (target|live) state`, `failed to generate manifests?`, `manifest generation error`, `unable to generate manifests`),
			say("a sync failed", symptom, `one or more objects failed to apply`, `one or more synchronization tasks`, `failed sync attempt`,
				`sync operation GAP failed`, `syncfailed`),
			say("the cluster differs from Git", hint, `outofsync`),
		},
		CrashLoop: {
			say("a container ran out of memory", cause, `oomkilled`, `oom-?kill(ed|er|ing)?`, `memory cgroup out of memory`),
			say("a container cannot be started", cause, `createcontainer(config)?error`, `runcontainererror`, `containercannotrun`, `starterror`,
				`oci runtime create failed`, `exec format error`, `couldn't find key NAME in (configmap|secret)`),
			say("a container keeps restarting", state, `crash[ -]?loop(ing|s| ?back-?off)?`, `back-off (\w+ )?restarting failed container`,
				`(pod|container)s? (\S+ ){0,2}keeps? (on )?(crashing|restarting|dying)`),
			say("a container lacks its configuration", symptom, `error: (configmap|secret) NAME not found`,
				`mountvolume.setup failed GAP (configmap|secret)s? NAME not found`),
			say("a container ended in failure", hint, `state: terminated reason: error`, `exit ?code"?:? ?13[79]`),
		},
		ImagePull: {
			say("an image cannot be pulled", cause, `imagepullbackoff`, `errimage(never)?pull`, `back-off pulling image`, `error pulling image`, `trying to pull repository`,
				`(failed|failing|unable) to pull (and unpack )?(the )?image`, `image can't be pulled`, `(cannot|can't) pull (the |an? )?image`),
			say("an image's name is not valid", cause, `invalidimagename`, `failed to apply default image tag`, `couldn't parse image (reference|name)`),
			say("the registry refuses the image", state, `pull access denied`, `manifest unknown`, `manifest for NAME not found`,
				`failed to resolve reference`, `no matching manifest for`, `pull rate limit`, `no basic auth credentials`),
			say("a pull secret is missing", symptom, `failedtoretrieveimagepullsecret`, `unable to retrieve (some image )?pull secrets?`),
		},
		ServiceUnreachable: {
			say("a Service has no endpoints", symptom, `no (active |ready |available )?endpoints`, `not have any (active )?endpoints?`,
				`endpoints: <none`, `endpoints not found`, `selector GAP(matches no|does not match|doesn't match)`, `selects no pods?`),
			say("a proxy cannot reach its upstream", symptom, `no[ _]healthy[ _](upstream|host)`, `upstream connect error`, `no live upstreams`,
				`while connecting to upstream`, `upstream (timed out|prematurely closed)`, `no available server`, `503 service temporarily unavailable`),
			say("a Service does not answer", hint, `dial tcp GAP(connection refused|i/o timeout|no route to host|no such host)`,
				`failed calling webhook`, `(could not resolve host|enotfound|unknownhostexception):? [\w.-]+\.svc`),
		},
		IngressRouting: {
			say("an Ingress names a Service that is absent", state, `error obtaining endpoints for service`, `error: (endpoints|services) NAME not found`,
				`could not find service`, `cannot create service:? (error=")?service not found`),
			say("no controller takes the Ingress", state, `ignoring ingress`, `valid ingressclass`, `ingress ?class(es)?(\.networking\.k8s\.io)? NAME not found`,
				`ingress class annotation is not equal`),
			say("an Ingress was refused", state, `is already defined in ingress`, `nginx\.ingress\.kubernetes\.io"? denied the request`,
				`ingress(es)?(\.networking\.k8s\.io|\.extensions)? NAME is invalid`, `all hosts are taken by other resources`),
			say("an Ingress lacks its certificate", state, `error getting ssl certificate`, `local ssl certificate NAME was not found`,
				`ingress controller fake certificate`, `does not contain a common name or subject alternative name`, `error obtaining x\.?509 certificate`),
			say("no Ingress rule matched the request", symptom, `default backend - 404`, `response 404 \(backend notfound`, `upstream-default-backend`,
				`404 not found GAPnginx`),
		},
		GatewayBackend: {
			say("a route is not attached to its Gateway", cause, `nomatchingparent`, `no matching parent`, `notallowedbylisteners`,
				`no ?matching ?listener ?hostname`, `no (ready )?listeners (match|included|for this)`, `no hostname intersections`, `no hostnames matched parent`),
			say("a route's reference does not resolve", cause, `backendnotfound`, `refnotpermitted`, `backendrefinvalid`, `invalidcertificateref`,
				`(missing( a)?|no|by any|without( a)?) reference ?grant`, `parent service: NAME not found`,
				`backend\(\S+\) not found`, `failed to process route rule`),
			say("a Gateway or route has a false condition", state, `(resolvedrefs|programmed)"?[=: ]+(status: )?["']?false`,
				`false["']?,? ?"?type"?: ?"?(resolvedrefs|programmed)`, `hostnameconflict`, `protocolconflict`, `invalidroutekinds`),
		},
		ProbeFailure: {
			say("a probe had the container killed", cause, `failed (its )?(liveness|startup) probe`),
			say("a probe failed", state, `(liveness|readiness|startup) ?probes? (\w+ )?(failed|errored|fails?|failing|failures?)`,
				`http probe failed with statuscode`, `probe failed"? probetype`),
		},
		HelmValues: {
			say("a chart's template cannot be rendered", cause, `executing NAME at`, `nil pointer evaluating`, `can't evaluate field`, `render error in`,
				`(execution|parse) error (at|in) \(?NAME`, `yaml parse error on`, `wrong type for value`, `error calling (include|tpl)`),
			say("a chart refuses its values", cause, `values don't meet the specifications`, `failed to parse \S*values\S*`, `failed parsing --set`,
				`cannot load values\.yaml`, `open \S*values\S*\.ya?ml: no such file`),
			say("a chart lacks a dependency", cause, `missing in charts/ directory`, `chart\.lock\)? is out of sync`),
			say("a chart renders an invalid object", state, `unable to build kubernetes objects from`, `cannot overwrite table with non table`,
				`destination for \S+ is a table`),
			say("Helm failed", hint, `(installation|upgrade) failed: \w+`, `helm (template|install|upgrade) failed`),
		},
		NamespaceMismatch: {
			say("two namespaces disagree", cause, `does not match the namespace`, `namespace mismatch`, `wrong namespace`,
				`key "meta\.helm\.sh/release-namespace" must equal`),
			say("a namespace is absent", cause, `namespaces? NAME (not found|does not exist)`, `namespace for \S+ GAPis missing`, `an empty namespace may not be set`),
			say("an object is not in this namespace", symptom, `not found in (the )?namespace`, `(in|into) (a different|another) namespace`),
		},
		PortMismatch: {
			say("a port is not among those offered", cause, `(not|n't) have (a |any )?(service |named |tcp )?port`, `no suitable port`, `no service port`,
				`(unable to|failed to|cannot|could not|couldn't) find (the |a |server |service |target |named |container )?port`, `(target ?|service ?|named )port (NAME )?(is |was )?not (found|exists?)`,
				`port NAME not found (on|in|for) service`, `portnotfound`),
			say("two ports disagree", cause, `port mismatch`, `wrong (target ?|container ?)?port`, `targetport GAP(does not match|doesn't match|matches no|but GAP(containerport|listen(s|ing)))`),
			say("a port is not valid", state, `ports\[\d+\]\.(targetport|containerport|port|name|nodeport): (invalid|required|duplicate) value`),
			say("nothing listens on a forwarded port", state, `error (occurred )?forwarding GAP(port|connection refused)`),
		},
		RBACDenial: {
			say("the API server denied a request", cause, `user NAME cannot \w+`, `cannot \w+ resource NAME in api group`, `no rbac policy matched`,
				`failed to watch \S+: unknown \(get \w+`),
			say("a role cannot be granted or found", cause, `attempt(ing)? to grant (rbac permissions|extra privileges)`, `role\.rbac\.authorization\.k8s\.io NAME not found`),
			say("a ServiceAccount is absent", state, `error looking up service account`, `serviceaccounts? NAME not found`),
			say("a request was not authorised", symptom, `rbac: access denied`, `must be logged in to the server`, `forbidden \(user=\w+`,
				`error from server \(forbidden\): error when retrieving`),
		},
	}
}
