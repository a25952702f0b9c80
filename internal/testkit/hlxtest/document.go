package hlxtest

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// Document is decoded JSON that a test reads by path. A path is keys and indexes joined by dots, in their exact case;
// "*" stands for every element of an array and "#" for its length.
type Document struct {
	t     testing.TB
	Value any
	text  string
}

// Parse decodes JSON, keeping numbers as they are written.
func Parse(t testing.TB, text string) Document {
	t.Helper()
	document := Document{t: t, text: text}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&document.Value); err != nil {
		t.Fatalf("not JSON (%v): %.2000s", err, text)
	}
	return document
}

// Get returns the value at a path, or nil.
func (d Document) Get(path string) any { return walk(d.Value, strings.Split(path, ".")) }

// Text prints the value at a path as fmt.Sprint does.
func (d Document) Text(path string) string { return fmt.Sprint(d.Get(path)) }

// Each returns the elements of the array at a path.
func (d Document) Each(path string) []Document {
	values, _ := d.Get(path).([]any)
	elements := make([]Document, len(values))
	for i, value := range values {
		elements[i] = Document{d.t, value, d.text}
	}
	return elements
}

// Want maps paths to values, which are compared as fmt.Sprint prints them.
type Want map[string]any

// Containing is a wanted value that need only occur in the one found.
type Containing string

// Has fails the test for each path with another value.
func (d Document) Has(want Want) Document {
	d.t.Helper()
	for path, value := range want {
		got := d.Text(path)
		if part, partial := value.(Containing); got != fmt.Sprint(value) && (!partial || !strings.Contains(got, string(part))) {
			d.t.Errorf("%s is %.300q, want %q\nin %.600s", path, got, fmt.Sprint(value), d.text)
		}
	}
	return d
}

func walk(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	if object, ok := value.(map[string]any); ok {
		return walk(object[path[0]], path[1:])
	}
	array, isArray := value.([]any)
	switch index, err := strconv.Atoi(path[0]); {
	case !isArray:
	case path[0] == "#":
		return len(array)
	case path[0] == "*":
		found := make([]any, len(array))
		for i, element := range array {
			found[i] = walk(element, path[1:])
		}
		return found
	case err == nil && index < len(array):
		return walk(array[index], path[1:])
	}
	return nil
}

// JSON calls a tool that must succeed, and returns its answer.
func (c Client) JSON(tool string, args Args) Document {
	c.t.Helper()
	return Parse(c.t, c.Text(tool, args))
}

// Follow makes the call that an answer offers at a path, such as next or continuation.
func (c Client) Follow(from Document, path string) Document {
	c.t.Helper()
	args, ok := from.Get(path + ".arguments").(map[string]any)
	if !ok {
		c.t.Fatalf("no call at %s of %.2000s", path, from.text)
	}
	return c.JSON(from.Text(path+".tool"), args)
}

// JSON returns stdout.
func (r Result) JSON() Document {
	r.t.Helper()
	return Parse(r.t, r.Stdout)
}

// On returns the document for the checks of a subtest.
func (d Document) On(t testing.TB) Document {
	d.t = t
	return d
}
