package programs

import (
	"strings"

	"github.com/hlx/hlx/internal/text"
)

var (
	// excerpt is a line of source that a diagnostic quotes after its number.
	excerpt = text.LazyRegexp(`^ {0,3}\d+: `)
	// assignment is an attribute of a plan, a key in a text within one, or a value that a diagnostic shows. Its groups
	// are all that comes before the value, the name, and the value.
	assignment = text.LazyRegexp(`^( [\s│]*(?:[-+~] +)*"?([\w./-]+)"?(?: +=|:| is) +)(\S.*?)\s*$`)
	// payload opens what would be the values of a Secret.
	payload = text.LazyRegexp(`^ [-+~ ]*"?(?:data|stringData)"?(?: += \{|:)\s*$`)
	// configMap marks a resource whose data is no secret.
	configMap = text.LazyRegexp(`resource "kubernetes_config_map|\bkind"?(?: +=|:) +"?ConfigMap\b`)
	secret    = text.LazyRegexp(`\bkind"?(?: +=|:) +"?Secret\b`)
)

// maskInfrastructure takes out of what tofu or terraform printed the secrets that they do not know to be sensitive.
func maskInfrastructure(printed string) string {
	const heading = "\n  # "
	resources := strings.Split(withoutExcerpts(printed), heading)
	for i, resource := range resources {
		// An update does not show the kind, which has not changed.
		if secret().MatchString(resource) || !configMap().MatchString(resource) {
			resources[i] = withoutPayloads(resource)
		}
	}
	return maskAssignments(strings.Join(resources, heading))
}

// withoutExcerpts keeps where a diagnostic points and drops what it quotes, which may be any line of a variables file.
func withoutExcerpts(printed string) string {
	var out strings.Builder
	var located bool
	for line := range strings.Lines(printed) {
		if !located || !excerpt().MatchString(line) {
			out.WriteString(line)
		}
		located = strings.HasPrefix(line, "  on ") || located && strings.TrimSpace(line) != ""
	}
	return out.String()
}

// withoutPayloads puts one mask in place of the lines that are indented below a payload's key.
func withoutPayloads(resource string) string {
	var out strings.Builder
	opened := -1
	for line := range strings.Lines(resource) {
		column := len(line) - len(strings.TrimLeft(line, " +-~"))
		if opened >= 0 && (column > opened || strings.TrimSpace(line) == "") {
			continue
		}
		out.WriteString(line)
		if opened = -1; payload().MatchString(line) {
			opened = column
			out.WriteString(strings.Repeat(" ", column+4) + masked + "\n")
		}
	}
	return out.String()
}

func maskAssignments(printed string) string {
	var out strings.Builder
	var inSecretText bool
	for line := range strings.Lines(printed) {
		if inSecretText {
			inSecretText = !strings.HasPrefix(strings.TrimSpace(line), "EOT")
			continue
		}
		if match := assignment().FindStringSubmatch(line); match != nil && isSecretLiteral(match[1], match[2], match[3]) {
			line, inSecretText = match[1]+`"`+masked+"\"\n", strings.HasPrefix(match[3], "<<")
		}
		out.WriteString(line)
	}
	return out.String()
}

// isSecretLiteral passes over blocks and remarks such as "(known after apply)".
func isSecretLiteral(before, name, value string) bool {
	isLiteral := strings.Contains(value, `"`) || strings.HasPrefix(value, "<<") || strings.HasSuffix(strings.TrimSpace(before), ":")
	value = strings.Trim(value, `"`)
	return isLiteral && maskValue(name, value) != value
}
