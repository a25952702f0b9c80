// Package text has the small helpers for wording and recognising text that every part of hlx needs.
package text

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode"
)

// Count writes a number with its noun, as in 1 job and 2 matches.
func Count(n int, noun string) string {
	if n != 1 {
		noun = Plural(noun)
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Plural is right only for regular nouns.
func Plural(noun string) string {
	if strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "ch") {
		return noun + "es"
	}
	return noun + "s"
}

// ByteSize writes 512 B, 3.4 KiB or 1.2 GiB.
func ByteSize(n int64) string {
	if n < 1<<10 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/(1<<10), 0
	for ; size >= 1<<10 && unit < 3; unit++ {
		size /= 1 << 10
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGT"[unit])
}

// OneLine joins the words of a text by single spaces. That also keeps a provider's text from starting a line of its
// own, which a pipeline could take for a logging command.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// First returns at most n items of a list.
func First[T any](list []T, n int) []T { return list[:min(len(list), n)] }

// Few bounds a list, and ends it with the count of the rest.
func Few(names []string, most int) []string {
	if len(names) <= most {
		return names
	}
	return append(names[:most:most], fmt.Sprintf("and %d more", len(names)-most))
}

// Map converts each item. The result is never nil, so it encodes as a list.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Sort is slices.SortStableFunc for where speed matters little. The sorts of that package are compiled anew for each
// type of struct, at some 20 KB of the binary each.
func Sort[T any](list []T, compare func(a, b T) int) {
	sort.SliceStable(list, func(i, j int) bool { return compare(list[i], list[j]) < 0 })
}

// SHA256 returns a digest in hex.
func SHA256[T string | []byte](content T) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
}

// RandomHex returns so many bytes that nobody can guess, in hex.
func RandomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // It never fails.
	return fmt.Sprintf("%x", random)
}

// ContainsFold reports whether text holds part in any letter case.
func ContainsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// Kebab spells a parameter as its flag: runId and run_id are run-id.
func Kebab(name string) string {
	var flag strings.Builder
	for i, c := range strings.ReplaceAll(name, "_", "-") {
		if i > 0 && unicode.IsUpper(c) && !unicode.IsUpper(rune(name[i-1])) {
			flag.WriteByte('-')
		}
		flag.WriteRune(unicode.ToLower(c))
	}
	return flag.String()
}
