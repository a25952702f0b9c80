package secretmask

import (
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

var (
	privateKeyLine = text.LazyRegexp(`(?m)^(?:-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1)`)
	kubeconfigKind = text.LazyRegexp(`(?m)^(?:kind: *["']?Config["']?\s*$|[ \t{]{0,4}"kind": *"Config")`)
)

// credentialReason says why a file is a credential as a whole, or returns "".
func credentialReason(name, text string) string {
	base, format := strings.ToLower(path.Base(name)), formatOf(name)
	has := func(part string) bool { return strings.Contains(text, part) }
	isJSON := strings.HasPrefix(strings.TrimSpace(text), "{")
	switch {
	case strings.Contains(base, ".tfstate"), isJSON && has(`"terraform_version"`) && (has(`"lineage"`) || has(`"root_module"`) && !has(`"planned_values"`)):
		return "is Terraform state, which holds secrets"
	case base == "tfplan", strings.Contains(base, ".tfplan"), isJSON && has(`"terraform_version"`) && has(`"planned_values"`):
		return "is a Terraform plan, which holds secrets"
	case path.Ext(base) == ".key", format == formatOther && (has("PRIVATE KEY") || has("-Key-File-") || has("SECRET-KEY-1")) && privateKeyLine().MatchString(text):
		return "holds a private key"
	case format != formatMarkdown && has("clusters") && has("users") && has("contexts") && kubeconfigKind().MatchString(text):
		return "is a kubeconfig, which holds credentials"
	case isJSON && has(`"auths"`) && has(`"auth"`),
		slices.Contains([]string{".netrc", "_netrc", ".pgpass", ".git-credentials", ".htpasswd", "htpasswd", ".dockercfg", ".dockerconfigjson", ".vault-token", "credentials", ".terraformrc", "credentials.tfrc.json"}, base):
		return "is a file of credentials"
	}
	return ""
}
