package extract

import (
	"strconv"
	"strings"
)

// terraformParser reads the errors of Terraform and OpenTofu: a summary, a place and a detail, in a box unless colour is off.
var terraformParser = logParser{name: "terraform", cues: []string{"Error: ", " (terraform_"}, parse: parseTerraform}

func unboxed(body string) string { return strings.TrimSpace(strings.TrimPrefix(body, "│")) }

func parseTerraform(v logView) (logMatch, bool) {
	m := logMatch{category: CategoryUnknown, likely: CategoryConfiguration, message: unboxed(v.body(0))}
	boxed := strings.HasPrefix(v.body(0), "│ Error: ")
	switch {
	case boxed:
		m.length = v.while(60, func(l *logLine) bool { return strings.HasPrefix(l.body, "│") })
	case strings.HasPrefix(m.message, "Error: ") && v.find(4, isTerraformPlace) > 0:
		m.length = v.until(14, "Error: ", "Warning: ")
	case strings.Contains(m.message, " (terraform_") && v.find(4, isTerraformPlace) > 0: // TFLint fails on its warnings.
		m.length = v.until(14, "Error: ", "Warning: ", "Notice: ")
	default:
		return m, false
	}
	if strings.Contains(m.message, " (terraform_") {
		m.category = CategoryLint
	}
	var detail []string
	for i := 1; i <= m.length; i++ {
		text := unboxed(v.body(i))
		switch indented := strings.HasPrefix(strings.TrimPrefix(v.line(i).text, "│ "), " "); {
		case isTerraformPlace(text) && m.file == "":
			file, line, _ := strings.Cut(text[len("on "):], " line ")
			m.file = file
			m.line, _ = strconv.Atoi(line[:len(line)-len(skipDigits(line))])
		case text == "" && len(detail) > 0 && m.file != "":
			i = m.length
		case text != "" && !indented && len(detail) < 4:
			detail = append(detail, upTo(text, ", request id"))
		}
	}
	m.detail = strings.Join(detail, " ")
	m.relay = m.file == "" && strings.Contains(m.detail, "described below")
	return m, true
}

func isTerraformPlace(body string) bool {
	return strings.HasPrefix(body, "on ") && containsAny(body, ".tf line ", ".tfvars line ", ".hcl line ", ".tofu line ")
}
