package extract

import "strings"

// usageParser reads the help that a program prints with a complaint about its arguments, whose words mean nothing.
var usageParser = logParser{name: "usage", cues: []string{"Usage", "usage: ", "Synopsis:", "Options:", "Flags:"}, parse: parseUsage}

func parseUsage(v logView) (logMatch, bool) {
	body := v.body(0)
	opens := startsWithAny(body, "Usage:", "Usage of ", "usage: ", "Synopsis:") || body == "Options:" || strings.HasSuffix(body, "Flags:")
	return logMatch{effect: effectNone, length: v.indented(lookAhead)}, opens && v.line(0).indent() == 0 && v.line(0).alarm < 0.5
}
