package secretmask

import (
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/scrub"
)

// secrecy is what a name says of its value.
type secrecy int

const (
	notSecret secrecy = iota
	// perhapsSecret is a name such as tlsSecret or secretKey, which as often names a Secret or one of its keys.
	perhapsSecret
	surelySecret
)

// secrecyOf narrows the scrubber's secret names to those whose value, in a manifest, is a secret whatever it looks like.
// The values of the others are left for the scrubber to judge.
func secrecyOf(name string) secrecy {
	if !mayHoldSecret(name+"=") || strings.Contains(name, " ") || isReferenceName(name) {
		return notSecret
	}
	parts := words(name)
	joined := strings.Join(parts, "")
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(joined, suffix) })
	}
	switch {
	case ends("connectionstring"), ends("secretkey") && name == strings.ToUpper(name):
		return surelySecret
	// In lower case, a name is judged by its last words alone.
	case !scrub.IsSecretName(strings.Join(parts, "_")):
		return notSecret
	// These head sections, count things, or are a web server's directives and the working folder.
	case ends("secrets", "tokens", "auth", "cred", "creds", "credential", "credentials"),
		ends("cgipass", "uwsgipass", "grpcpass"), joined == "pwd":
		return notSecret
	case ends("clientsecret", "jwtsecret", "cookiesecret", "sessionsecret", "sharedsecret",
		"signingsecret", "hmacsecret", "consumersecret"):
		return surelySecret
	case ends("secret", "secretkey"):
		return perhapsSecret
	}
	return surelySecret
}

// isReferenceName knows the settings that name a Secret, one of its keys or the release.
func isReferenceName(name string) bool {
	parts := words(name[strings.LastIndexByte(name, '.')+1:])
	joined := strings.Join(parts, "")
	return slices.Contains(parts, "existing") || strings.HasPrefix(joined, "automount") ||
		slices.ContainsFunc([]string{"secretname", "secretref", "pullsecret", "pullsecrets", "nameoverride", "passwordkey"},
			func(suffix string) bool { return strings.HasSuffix(joined, suffix) })
}

// holdsReferences knows the mappings whose values select objects or name keys, whatever their own keys are.
func holdsReferences(key string) bool {
	switch key {
	case "labels", "matchLabels", "podLabels", "commonLabels", "selector", "nodeSelector", "permissions", "secretKeys", "keyMapping", "existingSecret":
		return true
	}
	return strings.HasSuffix(key, "Ref")
}

func isNamingKey(key string) bool {
	return key == "key" || key == "namespace" || key == "name" || strings.HasSuffix(key, "Name") && key != "userName"
}

// words splits a name at punctuation and at changes of case, into lower case.
func words(name string) []string {
	var parts []string
	start := 0
	for i := 0; i <= len(name); i++ {
		breaks := i == len(name) || !isAlnum(name[i])
		if breaks || i > 0 && name[i] >= 'A' && name[i] <= 'Z' && name[i-1] >= 'a' {
			if start < i {
				parts = append(parts, strings.ToLower(name[start:i]))
			}
			if start = i; breaks {
				start++
			}
		}
	}
	return parts
}

// isNamedSecret reports whether a name marks a node's value as a secret. The parent may be nil.
func (m *masker) isNamedSecret(parent, n *node, name string, within scope) bool {
	level := secrecyOf(name)
	if level == notSecret {
		return false
	}
	if n = n.resolved(); n.form == none {
		return level == surelySecret
	}
	value, tag := m.valueOf(n), m.raw(n.tag)
	switch {
	case m.isFlag(n), isPlaceholder(value) && !m.isTemplated(n.value):
		return false
	case tag != "" && !strings.HasPrefix(tag, "!!"):
		return false // A tag such as !Ref or !vault says where the value is.
	case within.inComment && n.form == plain && strings.Contains(value, " "):
		return false
	case level == surelySecret:
		return true
	case m.isTemplated(n.value), parent.child("remoteRef") != nil, parent.child("secretName") != nil:
		return false
	}
	return isSecretUnderDoubtfulName(name, value) && (parent.child("name") == nil || !isObjectKey(value))
}

// isSecretUnderDoubtfulName holds for what cannot be, or is unlikely to be, the name of a Secret or of a key in one.
func isSecretUnderDoubtfulName(name, value string) bool {
	isGenerated := len(value) >= 8 && some(value, isDigit) && all(value, isAlnum)
	if strings.HasSuffix(strings.ToLower(name), "key") {
		return !isObjectKey(value) || isGenerated || len(words(name)) == 2 && some(value, isDigit)
	}
	return !objectName().MatchString(value) || isGenerated && (len(value) >= 16 || name == strings.ToUpper(name))
}

func isObjectKey(value string) bool { return all(value, isNameByte) }

// isFlag reports whether a value is empty, or switches something on or off.
func (m *masker) isFlag(n *node) bool {
	n = n.resolved()
	return n.form != none && (m.isEmpty(n) || isFlagWord(m.valueOf(n)))
}

func isFlagWord(value string) bool {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "", "true", "false", "yes", "no", "on", "off", "null", "none", "0", "1":
		return true
	}
	return false
}

var (
	// objectName may have a namespace before it.
	objectName   = text.LazyRegexp(`^[a-z0-9][a-z0-9./-]*$`)
	substitution = text.LazyRegexp(`^\$\{[A-Za-z_][A-Za-z0-9_.]*\}$`)
	placeholder  = text.LazyRegexp(`^(?:` +
		`\$\{\{[^'"]*\}\}|\{\{[^'"]*\}\}|\$\([\w.-]+\)|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$[\w-]+(?:[.:][\w-]+)+|\$__\w+\{[^}]*\}|` + // variables
		`<[\w :/#.|-]+>|(?:vault:|ref\+\w+://|op://|arn:|os\.environ/)\S+|` + // places in a store of secrets
		`(?:\.|~)?(?:/[a-z0-9._-]+){2,}` + // files
		`)$`)
)

// isSubstitution knows the ${NAME} that Flux and envsubst fill in.
func isSubstitution(value string) bool {
	return strings.HasPrefix(value, "${") && substitution().MatchString(value)
}

// isPlaceholder reports whether a value only says where a secret comes from.
func isPlaceholder(value string) bool {
	return isSubstitution(value) || placeholder().MatchString(value)
}
