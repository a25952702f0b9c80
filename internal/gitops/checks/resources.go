package checks

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
)

const (
	// Below leastMemory a runtime cannot even start a container, and few programs live in littleMemory.
	leastMemory  = 1 << 20
	littleMemory = 10 << 20
	// manyCores is more than a common node has, and less than most requests in millicores.
	manyCores = 100
)

var (
	quantityForm = text.LazyRegexp(`^\+?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)([numkMGTPE]|[KMGTPE]i)?$`)
	heapFlag     = text.LazyRegexp(`-Xmx(\d+)([mMgG])\b`)
)

func quantity(text string) (float64, bool) {
	match := quantityForm().FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, false
	}
	value, _ := strconv.ParseFloat(match[1], 64) // One that is out of range is infinite.
	switch unit := match[2]; len(unit) {
	case 1:
		value *= math.Pow(1000, float64(strings.Index("num kMGTPE", unit)-3))
	case 2:
		value *= math.Pow(1024, float64(strings.Index(" KMGTPE", unit[:1])))
	}
	return value, true
}

func checkResources(s subject) {
	for _, container := range s.Containers() {
		name, resources := container.Text("name"), container.Get("resources")
		for _, field := range resources.Fields() {
			if !slices.Contains([]string{"requests", "limits", "claims"}, field.Key) {
				s.report(Warning, field, "container %s has resources.%s, which is neither requests nor limits, and is rejected or ignored", name, field.Key)
			}
		}
		for _, amount := range slices.Concat(resources.Fields("requests"), resources.Fields("limits")) {
			if severity, fault := judgeAmount(amount); fault != "" {
				s.report(severity, amount, "container %s has %s.%s %s, %s", name, amount.Parent.Key, amount.Key, amount.Text(), fault)
			}
		}
		for _, request := range resources.Fields("requests") {
			limit := resources.Get("limits", request.Key)
			wanted, _ := quantity(request.Text())
			if most, ok := quantity(limit.Text()); ok && wanted > most*(1+1e-9) {
				s.report(Error, request, "container %s requests %s of %s, above its limit of %s, so the API server rejects it", name, request.Text(), request.Key, limit.Text()).
					against(s.Object, limit)
			}
		}
		checkHeap(s, container)
	}
}

func judgeAmount(amount *kube.Node) (Severity, string) {
	text, isLimit := amount.Text(), amount.Parent.Key == "limits"
	value, valid := quantity(text)
	isBytes := amount.Key == "memory" || amount.Key == "ephemeral-storage"
	switch {
	case amount.Get() == nil || kube.IsPlaceholder(text) || valid && value == 0:
	case !valid:
		return Error, "which is no quantity; write it as 500m, 2, 128Mi or 1G"
	case isBytes && strings.HasSuffix(text, "m") && value < leastMemory:
		return errorIf(isLimit), "where m means thousandths of a byte; Mi was surely meant"
	case isBytes && value < leastMemory:
		return errorIf(isLimit), "which is less than 1Mi; is its unit missing?"
	case amount.Key == "memory" && isLimit && value < littleMemory:
		return Warning, "which is so little that it is likely to be OOMKilled"
	case amount.Key == "cpu" && strings.ContainsAny(text, "kKMGTP"):
		return errorIf(!isLimit), "which is thousands of cores or more; millicores are written with a small m"
	case amount.Key == "cpu" && value >= manyCores:
		return Warning, "which counts whole cores; millicores are written with an m"
	}
	return Info, ""
}

func checkHeap(s subject, container *kube.Node) {
	limit := container.Get("resources", "limits", "memory")
	most, limited := quantity(limit.Text())
	for _, setting := range settings(container) {
		if match := heapFlag().FindStringSubmatch(setting.Text()); match != nil && limited {
			if heap, _ := quantity(match[1] + strings.ToUpper(match[2]) + "i"); heap >= most && most > 0 {
				s.report(Warning, limit, "container %s may be OOMKilled: its Java heap, %s, leaves no room within its memory limit of %s", container.Text("name"), match[0], limit.Text()).
					against(s.Object, setting)
			}
		}
	}
}
