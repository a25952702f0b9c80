package allowlist

import (
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text"
)

// Digest stands for what the lists allow, wherever and in whatever order they were written. It is empty for no list.
func Digest(lists []List) string {
	if len(lists) == 0 {
		return ""
	}
	lines := text.Map(lists, func(list List) string {
		return fmt.Sprintf("%s %q", list.Key, slices.Sorted(slices.Values(list.Names)))
	})
	slices.Sort(lines)
	return text.SHA256(fmt.Sprint(lines))
}
