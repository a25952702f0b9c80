package checks

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
)

// shortGrace is the number of seconds within which few programs surely start.
const shortGrace = 5

func checkProbes(s subject) {
	for _, container := range s.Containers() {
		for _, key := range []string{"startupProbe", "livenessProbe", "readinessProbe"} {
			if probe := container.Get(key); probe != nil {
				checkProbeForm(s, container, probe)
				checkProbePort(s, container, probe)
			}
		}
		checkGrace(s, container)
	}
}

func checkProbeForm(s subject, container, probe *kube.Node) {
	name := probe.Key + " of container " + container.Text("name")
	handlers := slices.DeleteFunc([]string{"exec", "httpGet", "tcpSocket", "grpc"}, func(key string) bool { return probe.Get(key) == nil })
	if len(handlers) != 1 {
		s.report(Error, probe, "%s needs exactly one of exec, httpGet, tcpSocket and grpc; it has %s", name, list(handlers))
	}
	if container.Parent.Key == "initContainers" && container.Text("restartPolicy") != "Always" {
		s.report(Error, probe, "%s is not allowed on an init container without restartPolicy: Always", name)
	}
	for _, key := range []string{"initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"} {
		field := probe.Get(key)
		switch value, isNumber := field.Int(); {
		case field == nil || kube.IsPlaceholder(field.Text()):
		case !isNumber || value < 0:
			s.report(Error, field, "%s has %s %q, where a whole number of 0 or more is needed, without quotes", name, key, field.Text())
		case key == "successThreshold" && value > 1 && probe.Key != "readinessProbe":
			s.report(Error, field, "%s has successThreshold %d, which must be 1", name, value)
		}
	}
	if scheme := probe.Text("httpGet", "scheme"); !slices.Contains([]string{"", "HTTP", "HTTPS"}, scheme) && !kube.IsPlaceholder(scheme) {
		s.report(Error, probe.Get("httpGet", "scheme"), "%s has scheme %s, which must be HTTP or HTTPS", name, scheme)
	}
}

var loopbackPort = text.LazyRegexp(`(?:localhost|127\.0\.0\.1):(\d+)`)

func checkProbePort(s subject, container, probe *kube.Node) {
	name, own := probe.Key+" of container "+container.Text("name"), container.Items("ports")
	port := cmp.Or(probe.Get("httpGet", "port"), probe.Get("tcpSocket", "port"), probe.Get("grpc", "port"))
	number := port.Text()
	for _, word := range probe.Items("exec", "command") {
		if match := loopbackPort().FindStringSubmatch(word.Text()); match != nil {
			port, number = word, match[1]
		}
	}
	_, err := strconv.Atoi(number)
	switch {
	case port == nil || kube.IsPlaceholder(number):
	case err != nil && port.Parent.Key != "grpc":
		if named(own, number) == nil {
			s.report(Error, port, "%s uses the port named %s, but the container declares %s", name, number, describePorts(own, "containerPort")).
				also(Ports).against(s.Object, container.Nearest("ports"))
		}
	case port.Key == "port" && !s.checkPortNumber(port):
	case len(own) > 0 && probe.Get("httpGet", "host") == nil && !s.mayListen(number):
		s.report(Warning, port, "%s uses port %s, but the container declares %s", name, number, describePorts(own, "containerPort")).
			also(Ports).against(s.Object, container.Get("ports"))
	}
}

func (s subject) mayListen(number string) bool {
	// Well-known controllers and proxies serve their health on these, and seldom declare them.
	wellKnown := []string{"8181", "9440", "9808", "10254", "10256", "15020", "15021"}
	return slices.Contains(wellKnown, number) || mentions(number, s.Containers()...) || slices.ContainsFunc(portsOf(s.Containers()...), func(port *kube.Node) bool {
		return port.Text("containerPort") == number || kube.IsPlaceholder(port.Text("containerPort"))
	})
}

func checkGrace(s subject, container *kube.Node) {
	killer := cmp.Or(container.Get("startupProbe"), container.Get("livenessProbe"))
	if killer == nil {
		return
	}
	setting := func(key string, fallback int) int {
		value, _ := killer.Int(key)
		return cmp.Or(max(value, 0), fallback)
	}
	grace := setting("initialDelaySeconds", 0) + (setting("failureThreshold", 3)-1)*setting("periodSeconds", 10)
	at, name := killer.Nearest("initialDelaySeconds"), container.Text("name")
	if ready, _ := container.Int("readinessProbe", "initialDelaySeconds"); grace < ready {
		s.report(Warning, at, "%s can restart container %s after %d s, but its readinessProbe expects it to need %d s; allow it longer, best with a startupProbe",
			killer.Key, name, grace, ready).against(s.Object, container.Get("readinessProbe", "initialDelaySeconds"))
	} else if grace < shortGrace {
		s.report(Warning, at, "%s restarts container %s unless it answers within %d s of starting", killer.Key, name, grace).byConvention()
	}
}
