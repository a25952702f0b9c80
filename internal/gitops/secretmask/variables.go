package secretmask

import (
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

var (
	valueReference = text.LazyRegexp(`\b(?:var|local)(?:\.[A-Za-z_][\w-]*)+`)
	// indexKey chooses a value, and is no part of it.
	indexKey = text.LazyRegexp(`([\w)])\[[^\[\]]*\]`)
)

// flow says that a value of a Terraform module is made from others. Values are named by dotted paths, such as var.zone,
// local.db.login or module.web.password.
type flow struct {
	// to is empty for a secret.
	to   string
	from []string
}

func isModuleFile(name string) bool { return path.Ext(name) == ".tf" || path.Ext(name) == ".tofu" }

func isVariablesFile(name string) bool {
	return strings.Contains(strings.ToLower(path.Base(name)), ".tfvars")
}

// inspectModule finds what a file puts into secrets, and what its locals and its modules' arguments are made from.
func inspectModule(name, text string) *Facts {
	m, facts := newMasker(text, false), &Facts{name: name, calls: map[string]string{}}
	root, _ := m.hclOutline()
	for _, block := range root.children {
		switch labels := labelsOf(block); {
		case isVariable(labels) && (m.isSensitive(block) || secrecyOf(labels[1]) == surelySecret):
			facts.flows = append(facts.flows, flow{from: []string{"var." + labels[1]}})
		case block.key == "locals":
			facts.addFlows(m, "local", block)
		case isModuleCall(labels):
			facts.calls["module."+labels[1]] = path.Join(path.Dir(name), m.valueOf(block.child("source")))
			facts.addFlows(m, "module."+labels[1], block)
		}
		facts.addSecrets(m, block)
	}
	if len(facts.flows)+len(facts.calls) == 0 {
		return nil
	}
	return facts
}

// addFlows goes down through objects, so that one secret field does not make secrets of its neighbours.
func (f *Facts) addFlows(m *masker, name string, n *node) {
	if !isObject(n) {
		f.addFlow(name, m.referencesIn(n))
		return
	}
	for _, child := range n.children {
		f.addFlows(m, name+"."+child.key, child)
	}
	if len(n.children) > 0 {
		// What stands around the braces, as in merge(var.more, { … }), goes into the whole.
		around := m.raw(span{n.head.end, n.children[0].head.start}) + m.raw(span{n.children[len(n.children)-1].until, n.until})
		f.addFlow(name, referencesIn(around))
	}
}

func (f *Facts) addFlow(to string, from []string) {
	if len(from) > 0 {
		f.flows = append(f.flows, flow{to, from})
	}
}

func isObject(n *node) bool {
	return len(n.children) > 0 && !slices.ContainsFunc(n.children, func(child *node) bool { return child.key == "" })
}

// addSecrets notes what a Secret's data, a sensitive value or an attribute with a secret's name is made from.
func (f *Facts) addSecrets(m *masker, n *node) {
	labels := labelsOf(n)
	isSensitive := n.key == "set_sensitive" || len(labels) == 2 && labels[0] == "output" && m.isSensitive(n)
	for _, child := range n.children {
		switch {
		case isSecretResource(labels) && isPayloadKey(child.key), isSensitive && child.key == "value",
			n.child("kind") != nil && m.declaresSecret(n) && isPayloadKey(child.key),
			isSecretArgument(child.key), secrecyOf(child.key) == surelySecret:
			f.addFlow("", m.referencesIn(child))
		default:
			f.addSecrets(m, child)
		}
	}
}

// isSecretArgument knows where the clouds' and Vault's providers take the value of a secret.
func isSecretArgument(key string) bool {
	return slices.Contains([]string{"secret_string", "secret_binary", "secret_data", "plaintext_value", "data_json"}, key)
}

func (m *masker) referencesIn(n *node) []string {
	return referencesIn(m.raw(span{n.head.end, max(n.until, n.head.end)}))
}

func referencesIn(expression string) (names []string) {
	for _, name := range valueReference().FindAllString(indexKey().ReplaceAllString(expression, "$1 "), -1) {
		names = append(names, strings.Clone(name))
	}
	return names
}

// variableHints gives a file of variables those of every module, since it may be passed to any. A module's own files
// get only theirs.
func (x *Index) variableHints(name string) (hints Hints, applies bool) {
	switch {
	case isModuleFile(name):
		return Hints{own: x.moduleVariables[path.Dir(name)]}, true
	case isVariablesFile(name):
		return Hints{values: valuesSurely, own: x.variables}, true
	}
	return Hints{}, false
}

// moduleValue is a value by its module's folder and its dotted path.
type moduleValue struct{ dir, name string }

func (x *Index) addVariables(facts []*Facts) {
	var every []string
	byModule := map[string][]string{}
	for value := range secretValues(facts) {
		byModule[value.dir] = append(byModule[value.dir], pathSeparator+strings.ReplaceAll(value.name, ".", pathSeparator))
		if rest, isVariable := strings.CutPrefix(value.name, "var."); isVariable {
			variable, _, _ := strings.Cut(rest, ".")
			every = append(every, pathSeparator+variable)
		}
	}
	x.variables, x.moduleVariables = newPathSet(every), map[string]pathSet{}
	for dir, paths := range byModule {
		x.moduleVariables[dir] = newPathSet(paths)
	}
}

// secretValues follows each secret back to all that it is made from, through locals and the calls of local modules.
func secretValues(facts []*Facts) map[moduleValue]bool {
	flows, callers := map[string][]flow{}, map[string][]moduleValue{}
	var pending []moduleValue
	follow := func(dir string, f flow) {
		for _, name := range f.from {
			pending = append(pending, moduleValue{dir, name})
		}
	}
	for _, f := range facts {
		dir := path.Dir(f.name)
		for call, source := range f.calls {
			callers[source] = append(callers[source], moduleValue{dir, call})
		}
		for _, one := range f.flows {
			if flows[dir] = append(flows[dir], one); one.to == "" {
				follow(dir, one)
			}
		}
	}
	secret := map[moduleValue]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		value := pending[0]
		if secret[value] {
			continue
		}
		secret[value] = true
		if rest, isVariable := strings.CutPrefix(value.name, "var."); isVariable {
			for _, call := range callers[value.dir] {
				pending = append(pending, moduleValue{call.dir, call.name + "." + rest})
			}
		}
		for _, one := range flows[value.dir] {
			if strings.HasPrefix(one.to+".", value.name+".") || strings.HasPrefix(value.name, one.to+".") {
				follow(value.dir, one)
			}
		}
	}
	return secret
}

// hideTraced masks the fields of a block or an object that some paths lead to. Where a path cannot be followed further,
// it masks all that is there.
func (m *masker) hideTraced(n *node, paths *pathNode) {
	for _, child := range n.children {
		switch below := paths.at(child.key); {
		case below == nil:
		case below.ends || !isObject(child):
			m.hideAll(child)
		default:
			m.hideTraced(child, below)
		}
	}
}

// at returns the paths that go on from some keys, or nil.
func (p *pathNode) at(keys ...string) *pathNode {
	for _, key := range keys {
		if p != nil {
			p = p.next[key]
		}
	}
	return p
}
