package testreport

import "strings"

const (
	maxHeldFailures = 200
	maxKnownClasses = 20_000
	maxTestIDBytes  = 64
)

// trxClasses joins failures to their classes, which a TRX lists apart from its results, before or after them. Past its
// limits a failure goes without a class.
type trxClasses struct {
	byTest map[string]string
	held   []Failure
	wanted int
}

func (c *trxClasses) define(testID, class string) {
	_, wanted := c.byTest[testID]
	if wanted || len(c.byTest) < maxKnownClasses && len(testID) <= maxTestIDBytes {
		// MSTest adds the assembly after a comma.
		class, _, _ = strings.Cut(class, ", ")
		c.set(testID, strings.Clone(cut(class, maxNameBytes)))
	}
}

func (c *trxClasses) set(testID, class string) {
	if c.byTest == nil {
		c.byTest = map[string]string{}
	}
	c.byTest[testID] = class
}

// want makes room for the class of a failed test, however many others are known.
func (c *trxClasses) want(testID string) {
	if c.wanted < maxHeldFailures {
		c.wanted++
		c.set(testID, c.byTest[testID])
	}
}

func (c *trxClasses) hold(t *tally, f Failure) {
	if len(c.held) == maxHeldFailures {
		c.visit(t, f)
		return
	}
	c.held = append(c.held, f)
}

func (c *trxClasses) flush(t *tally) {
	for _, f := range c.held {
		c.visit(t, f)
	}
}

func (c *trxClasses) visit(t *tally, f Failure) {
	f.Class, f.testID = c.byTest[f.testID], ""
	t.visit(f)
}
