package providers

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Class is one kind of resource: how its keys are spelled and how long a copy stays true.
type Class struct {
	// Pattern is the key with {name} for each identifier, named as in Resource's JSON.
	Pattern string
	// Operation names the fetch in errors and manifests.
	Operation string
	// Owner is the pattern of the build or job whose state decides whether this resource can still change.
	Owner string
	// Running and Finished say how long a cached copy is served, before and after the owner has finished.
	Running, Finished time.Duration
	Roles             Role
	// Wider, if set, names the resource from which readers derive one of this class where it is not held itself.
	Wider func(Ref) Ref
}

// NewClass returns a class with no roles.
func NewClass(pattern, operation, owner string, running, finished time.Duration) *Class {
	return &Class{Pattern: pattern, Operation: operation, Owner: owner, Running: running, Finished: finished}
}

// Role says what a class's resources are, for code that knows no provider. A class can have several, or none.
type Role uint

// The roles.
const (
	// RoleRun is a run's record, whose epoch vouches for all that the run owns.
	RoleRun Role = 1 << iota
	// RoleJob is the record of a job that has an epoch of its own. A retry makes a new one, under another key.
	RoleJob
	// RoleJobList lists a run's jobs, without which nothing else of the run is known.
	RoleJobList
	// RoleRunList is the answer to a query, which can be as long as a project's whole past.
	RoleRunList
	// RoleLog is a job's output.
	RoleLog
	// RoleFile is a whole download, which counts against the budgets of bytes.
	RoleFile
	// RoleReport marks a file that is collected unasked, and then without the binaries that cannot be scrubbed.
	RoleReport
	// RoleLeaf leads a collection to nothing further. Logs and files count as leaves without it.
	RoleLeaf
	// RoleOutlives can still change after its run has ended, without a change to the run's record.
	RoleOutlives
	// RolePartial marks a log that can be found to lack lines, and whose others are still evidence.
	RolePartial
	// RoleLookup turns a name or number in a query into what a list of runs is asked for.
	RoleLookup
	// RoleSet stands in a snapshot for the runs that a query found.
	RoleSet
)

// As gives the class roles, and returns it.
func (c *Class) As(roles Role) *Class {
	c.Roles = roles
	return c
}

// Within sets Wider, and returns the class.
func (c *Class) Within(wider func(Ref) Ref) *Class {
	c.Wider = wider
	return c
}

// Is reports whether the class has any of the roles. A nil class has none.
func (c *Class) Is(roles Role) bool { return c != nil && c.Roles&roles != 0 }

// Ref is one resource of a class.
type Ref struct {
	Class *Class
	Resource
}

// Of returns the resource of this class that ids name. Identifiers that the class does not use are dropped.
func (c *Class) Of(ids Resource) Ref {
	ref := Ref{Class: c}
	for part := range strings.SplitSeq(c.Pattern, "/") {
		if name, ok := placeholder(part); ok {
			ref.set(name, ids.text(name))
		}
	}
	return ref
}

// Key returns the resource's key.
func (r Ref) Key() Key { return r.spell(r.Class.Pattern) }

// Owner returns the key of the build or job that this resource belongs to, or "" for none.
func (r Ref) Owner() Key {
	if r.Class.Owner == "" {
		return ""
	}
	return r.spell(r.Class.Owner)
}

// AtPage returns another page of the same list.
func (r Ref) AtPage(page int64) Ref {
	r.Page = page
	return r
}

// Parse returns the resource of this class that a key names.
func (c *Class) Parse(key Key) (Ref, error) { return Resolve([]*Class{c}, key) }

// Resolve finds the class that a key belongs to. It allocates little, since a search resolves every key that is held.
func Resolve(classes []*Class, key Key) (Ref, error) {
	slashes := strings.Count(string(key), "/")
	for _, class := range classes {
		if strings.Count(class.Pattern, "/") != slashes || len(key) > MaxKeyBytes {
			continue
		}
		ref := Ref{Class: class}
		if ref.bind(class.Pattern, key) {
			return ref, nil
		}
	}
	return Ref{}, fmt.Errorf("%.200q names no resource that hlx knows", key)
}

func placeholder(part string) (string, bool) {
	name, ok := strings.CutPrefix(part, "{")
	return strings.TrimSuffix(name, "}"), ok
}

// spell returns the key that a pattern gives these identifiers.
func (r *Resource) spell(pattern string) Key {
	key := make([]byte, 0, 128)
	for part := range strings.SplitSeq(pattern, "/") {
		if name, ok := placeholder(part); ok {
			part = r.text(name)
		}
		key = append(appendSegment(key, part), '/')
	}
	return Key(key[:len(key)-1])
}

// bind takes the identifiers from a key that has as many segments as a pattern. It accepts only what spell would write.
func (r *Resource) bind(pattern string, key Key) bool {
	var spelled [64]byte
	for rest, more := string(key), true; more; {
		var part, segment string
		part, pattern, _ = strings.Cut(pattern, "/")
		segment, rest, more = strings.Cut(rest, "/")
		name, ok := placeholder(part)
		if !ok && part == segment {
			continue
		}
		text, err := url.PathUnescape(segment)
		if !ok || err != nil || string(appendSegment(spelled[:0], text)) != segment || !r.set(name, text) {
			return false
		}
	}
	return true
}

// text returns an identifier as keys have it.
func (r *Resource) text(name string) string {
	switch field := r.field(name); {
	case field.CanInt():
		return strconv.FormatInt(field.Int(), 10)
	case ignoresCase(name):
		return strings.ToLower(field.String())
	default:
		return field.String()
	}
}

// set undoes text, and reports false for what that would not have returned.
func (r *Resource) set(name, text string) bool {
	field := r.field(name)
	if !field.CanInt() {
		field.SetString(text)
		return !ignoresCase(name) || text == strings.ToLower(text)
	}
	var digits [20]byte
	number, err := strconv.ParseInt(text, 10, 64)
	field.SetInt(number)
	return err == nil && string(strconv.AppendInt(digits[:0], number, 10)) == text
}
