package programs

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/secretmask"
	"github.com/hlx/hlx/internal/text"
)

const masked = "***"

// appliedCopy finds the annotations in which deployment programs keep a whole manifest as one string.
var appliedCopy = text.LazyRegexp(`("(?:kubectl\.kubernetes\.io/last-applied-configuration|kapp\.k14s\.io/original)":\s*)"(?:[^"\\]|\\.)*"`)

// maskList masks one object at a time, so that memory follows the largest object and not the list.
func maskList(printed string) (string, error) {
	var list cluster.List[json.RawMessage]
	if err := json.Unmarshal([]byte(printed), &list); err != nil {
		return "", err
	}
	objects := make([]string, len(list.Items))
	for i, item := range list.Items {
		var err error
		if objects[i], err = maskObject(string(item)); err != nil {
			return "", err
		}
	}
	return `{"apiVersion":"v1","kind":"List","items":[` + strings.Join(objects, ",") + "]}", nil
}

// maskObject also drops the indentation, which is most of what kubectl prints.
func maskObject(printed string) (string, error) {
	object, _ := secretmask.Document(appliedCopy().ReplaceAllString(printed, `$1"`+masked+`"`))
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(object))
	return compact.String(), err
}

// maskDescription masks in a pod's description what would be masked in its manifest. Under a container's
// "Environment:", a variable is indented by six spaces and the further lines of its value by more.
func maskDescription(printed string) string {
	const indent = "      "
	var out []string
	var inEnvironment bool
	for lines := strings.Split(printed, "\n"); len(lines) > 0; {
		line, length := lines[0], 1
		if inEnvironment && strings.HasPrefix(line, indent) {
			for length < len(lines) && strings.HasPrefix(lines[length], indent+" ") {
				length++
			}
			out = append(out, maskVariable(strings.Join(lines[:length], "\n")))
		} else {
			inEnvironment = strings.TrimRight(line, " \r") == "    Environment:"
			out = append(out, maskValue("", line))
		}
		lines = lines[length:]
	}
	return strings.Join(out, "\n")
}

func maskVariable(described string) string {
	name, padded, _ := strings.Cut(described, ":")
	value := strings.TrimSpace(padded)
	if strings.HasPrefix(value, "<set to the key ") || strings.HasPrefix(value, "(v1:") {
		return described
	}
	if hidden := maskValue(strings.TrimSpace(name), value); hidden != value {
		return name + ":  " + hidden
	}
	return described
}

// maskValue returns what would become of a variable's value in a manifest, so that one set of rules serves everywhere.
func maskValue(name, value string) string {
	variable := struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}{name, value}
	encoded, _ := json.Marshal(variable) // Strings always encode.
	document, count := secretmask.Document(string(encoded))
	if count > 0 && json.Unmarshal([]byte(document), &variable) != nil {
		return masked
	}
	return variable.Value
}
