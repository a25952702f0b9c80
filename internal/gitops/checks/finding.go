package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
)

// Severity is how sure a finding is. An Error is a fault that the repository proves; a Warning is one unless something
// outside the repository makes up for it.
type Severity uint8

// The severities, from the least.
const (
	Info Severity = iota
	Warning
	Error
)

func (s Severity) String() string { return [...]string{"info", "warning", "error"}[s] }

// errorIf is Error for a fault that is proved, and else Warning.
func errorIf(proved bool) Severity {
	if proved {
		return Error
	}
	return Warning
}

// Finding is one fault, at the line that has it.
type Finding struct {
	kube.Place
	Severity Severity
	// Checks are those that it belongs to, the most fitting first. Kind is its category in a review.
	Checks  []string
	Kind    string
	Message string
	// Object is nil for a file that could not be read. Unit is nil for one that is in no rendering.
	Object *kube.Object
	Unit   *kube.Unit
	// Rendering is the one that showed the fault, if one did.
	Rendering string
	// Target and TargetNamespace are what the object refers to, if the fault is in a reference.
	Target, TargetNamespace string
	// Values is the chart value that the line is made from, and Related the other side of a mismatch.
	Values, Related kube.Place
	// Other is the object that Related is in.
	Other *kube.Object
	// Convention marks what is often meant, and so is a warning only to someone who asks for a review.
	Convention bool
}

// subject is an object under one check.
type subject struct {
	*checker
	*kube.Object
	check string
}

func (s subject) report(severity Severity, at *kube.Node, format string, args ...any) *Finding {
	finding := &Finding{
		Place: s.Place(at), Values: s.ValuesPlace(at), Severity: severity, Checks: []string{s.check}, Kind: s.check,
		Message: s.Kind + " " + s.Name + ": " + fmt.Sprintf(format, args...), Object: s.Object, Unit: s.Unit, Rendering: s.Unit.Rendering,
	}
	s.findings = append(s.findings, finding)
	return finding.unless(s.Unit.Doubt)
}

// Within reports whether the finding belongs to one of some checks, and if so makes the most fitting of them its first.
func (f *Finding) Within(checks ...string) bool {
	at := slices.IndexFunc(f.Checks, func(check string) bool { return slices.Contains(checks, check) })
	if at > 0 {
		f.Checks[0], f.Checks[at] = f.Checks[at], f.Checks[0]
	}
	return at >= 0
}

// Uncertain starts the part of a message that says why a fault is no error.
const Uncertain = " (not certain: "

// unless makes a warning of an error that something could overturn.
func (f *Finding) unless(doubt string) *Finding {
	if f.Severity == Error && doubt != "" {
		f.Severity, f.Message = Warning, f.Message+Uncertain+doubt+")"
	}
	return f
}

func (f *Finding) also(checks ...string) *Finding {
	f.Checks = append(f.Checks, checks...)
	return f
}

func (f *Finding) ofKind(kind string) *Finding {
	f.Kind = kind
	return f
}

func (f *Finding) byConvention() *Finding {
	f.Convention = true
	return f
}

// against records the other side of a mismatch.
func (f *Finding) against(other *kube.Object, at *kube.Node) *Finding {
	f.Related, f.Other, f.TargetNamespace = other.Place(at), other, other.Namespace
	return f.unless(other.Unit.Doubt)
}

const maxListed = 8

// list spells some names for a message.
func list(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > maxListed:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

// choices ends a message about a name that is not among some others.
func choices(name string, names []string) string {
	if near := kube.Nearest(name, names); near != "" {
		return "; did you mean " + near + "?"
	}
	return "; it has " + list(names)
}

// textsOf returns the scalar that each node has at the keys.
func textsOf(nodes []*kube.Node, keys ...string) []string {
	return text.Map(nodes, func(node *kube.Node) string { return node.Text(keys...) })
}

func keysOf(nodes []*kube.Node) []string {
	return text.Map(nodes, func(node *kube.Node) string { return node.Key })
}

// named returns the element with a name, or nil.
func named(items []*kube.Node, name string) *kube.Node {
	if at := slices.IndexFunc(items, func(item *kube.Node) bool { return item.Text("name") == name }); at >= 0 {
		return items[at]
	}
	return nil
}

func hasAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
