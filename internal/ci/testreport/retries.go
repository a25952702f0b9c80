package testreport

import (
	"slices"
	"strings"
)

const (
	// maxHeldBytes bounds the tries that wait for a later one. Past it they are counted, so that a retry which is further
	// from its first try is a test of its own, and the failure stands.
	maxHeldBytes = 16 << 20
	// tryBytes is what a held try costs beside its text.
	tryBytes = 320
)

// naming says what it means if two tries have one name. Reports rarely say that a try is a retry, and calling a
// breakage flaky is the worst error, so in doubt they are two tests.
type naming int

const (
	// sharedName is a title, or a name with arguments, which several tests may have.
	sharedName naming = iota
	// plainName is one test's, unless the report shows that tests ran again without having failed.
	plainName
	// methodName is one test's, since a class cannot declare a method twice.
	methodName
	// pytestName is one test's too. pytest writes a try that it will repeat as if it had passed.
	pytestName
)

// try is one run of a test.
type try struct {
	Result
	verdict verdict
	// about has what Result does not say of a failure. It is nil for a try that has none.
	about  *Failure
	naming naming
	// id is what a report has, beside the name, to tell tests apart.
	id string
	// class is kept where a try that passed may prove to have failed.
	class string
	// run counts the starts of a Go package from 1, where the report shows them.
	run int
	// subtest marks a part of a Go test, which runs again whenever that does.
	subtest bool
	// explained marks a failure that only sums up those of its subtests.
	explained bool
}

type testKey struct{ name, id string }

func (t *try) key() testKey { return testKey{t.TestName, t.id} }

func (t *try) size() int {
	size := tryBytes + len(t.TestName) + len(t.Outcome) + len(t.Duration) + len(t.ComputerName) + len(t.id) + len(t.class)
	if f := t.about; f != nil {
		size += len(f.Name) + len(f.Class) + len(f.File) + len(f.Message) + len(f.StackTrace) + len(f.Output) + len(f.testID)
	}
	return size + len(t.ErrorMessage) + len(t.StackTrace)
}

func (t *try) hasFailed() bool { return t.verdict == failed }

// hold keeps a try until it is known whether the test ran again.
func (t *tally) hold(one try) {
	if t.heldBytes > maxHeldBytes {
		t.settle()
	}
	t.held, t.heldBytes = append(t.held, one), t.heldBytes+one.size()
	t.tries++
	if one.hasFailed() {
		t.failedTries++
	}
}

// settle counts the held tries, those of one test as one, in the order of their first.
func (t *tally) settle() {
	repeats := repeatsIn(t.held)
	for i := range t.held {
		one := &t.held[i]
		switch tries := repeats.byTest[one.key()]; {
		case len(tries) < 2:
			t.count(one)
		case !repeats.areRetries(tries):
			if one.hasFailed() && tries[len(tries)-1].verdict == passed {
				one.about.Doubtful = true
			}
			t.count(one)
		case one == tries[0]:
			t.countRetried(tries, repeats.broken[one.TestName])
		}
	}
	clear(t.held)
	t.held, t.heldBytes = t.held[:0], 0
}

func (t *tally) count(one *try) {
	t.add(one.verdict, one.Result, one.about != nil && one.about.Flaky)
	if one.about != nil && !one.explained {
		t.visit(*one.about)
	}
}

// countRetried counts a test by its last try. A Go test that passed with only some of its subtests is still broken.
func (t *tally) countRetried(tries []*try, broken bool) {
	failures := slices.DeleteFunc(slices.Clone(tries), func(one *try) bool { return !one.hasFailed() })
	last := *tries[len(tries)-1]
	unrecorded := 0
	if last.naming == pytestName {
		unrecorded = len(tries) - max(len(failures), 1)
	}
	switch {
	case len(failures) > 0 && (last.verdict != passed || broken):
		failures[0].about.Attempts += unrecorded
		t.count(failures[0])
		for _, later := range failures[1:] {
			if !later.explained {
				t.visit(*later.about)
			}
		}
		return
	case len(failures) > 0:
		last.about, last.explained = failures[0].about, failures[0].explained
		last.about.Flaky, last.about.Attempts = true, len(tries)-1
	case unrecorded > 0 && last.verdict == passed && last.about == nil:
		name := strings.TrimPrefix(last.TestName, last.class+".")
		last.about = &Failure{Name: name, Class: last.class, Message: UnrecordedFailure, Attempts: unrecorded, Flaky: true}
	}
	if last.about != nil {
		last.ErrorMessage, last.StackTrace = last.about.Message, last.about.StackTrace
	}
	t.count(&last)
}

// UnrecordedFailure is the message of a test that a report only says was run again.
const UnrecordedFailure = "the report does not say how it failed before"

// repeats is what the held tries show about running tests again.
type repeats struct {
	byTest map[testKey][]*try
	// broken holds the Go tests with a subtest whose last try failed, and parents those with any subtest.
	broken, parents map[string]bool
	// notForFailing means that tests ran again for another reason: on another platform, or with other arguments.
	notForFailing bool
}

func repeatsIn(held []try) (r repeats) {
	if !slices.ContainsFunc(held, func(one try) bool { return one.hasFailed() || one.naming == pytestName }) {
		return r
	}
	r = repeats{byTest: map[testKey][]*try{}, broken: map[string]bool{}, parents: map[string]bool{}}
	for i := range held {
		r.byTest[held[i].key()] = append(r.byTest[held[i].key()], &held[i])
	}
	for _, tries := range r.byTest {
		if last := tries[len(tries)-1]; last.subtest {
			r.noteSubtest(last)
		}
	}
	r.notForFailing = r.allRanAgain(held)
	for _, tries := range r.byTest {
		r.notForFailing = r.notForFailing || r.ranAgainWithoutFailing(tries)
	}
	return r
}

func (r repeats) noteSubtest(last *try) {
	// Go nests far less deeply, and each level costs a pass over the name.
	name := last.TestName
	for range maxDepth {
		at := strings.LastIndexByte(name, '/')
		if at < 0 {
			return
		}
		if name = name[:at]; r.byTest[testKey{name, last.id}] != nil {
			r.parents[name], r.broken[name] = true, r.broken[name] || last.hasFailed()
		}
	}
}

func (r repeats) ranAgainWithoutFailing(tries []*try) bool {
	first := tries[0]
	if first.naming != plainName || first.subtest {
		return false
	}
	if first.run > 1 {
		return true // A test that is new in a later run.
	}
	for i, earlier := range tries[:len(tries)-1] {
		// Each failed subtest runs again by itself, and its parent with it.
		forSubtest := i > 0 && r.parents[first.TestName]
		sameRun := earlier.run > 0 && earlier.run == tries[i+1].run
		if sameRun || !earlier.hasFailed() && !forSubtest {
			return true
		}
	}
	return false
}

// allRanAgain reports a whole suite that ran twice. pytest repeats a failed test at once, and gotestsum each by itself.
func (r repeats) allRanAgain(held []try) bool {
	together := false
	var previous *try
	for i := range held {
		one := &held[i]
		tries := r.byTest[one.key()]
		switch {
		case one.subtest:
			continue
		case len(tries) == 1:
			return false
		case one != tries[0] && previous.key() != one.key():
			together = together || one.naming == pytestName || one.run > 1 && one.run == previous.run
		}
		previous = one
	}
	return together
}

func (r repeats) areRetries(tries []*try) bool {
	naming := tries[0].naming
	if naming == methodName {
		// Nothing retries a pass, so the class ran with several arguments, and a last pass says nothing of the others.
		passedFirst := tries[0].verdict == passed && slices.ContainsFunc(tries, (*try).hasFailed)
		return !passedFirst || tries[len(tries)-1].verdict != passed
	}
	return naming != sharedName && !r.notForFailing
}
