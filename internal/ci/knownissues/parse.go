package knownissues

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// document is a rule, or an issue as GitHub lists it, whose body holds one. Decoding ignores the case of keys.
type document struct {
	ErrorMessage, ErrorPattern    json.RawMessage
	BuildRetry, ExcludeConsoleLog json.RawMessage
	Title, URL, Body              json.RawMessage
	PageURL                       json.RawMessage `json:"html_url"`
}

var (
	startsAsJSON = text.LazyRegexp(`^\s*(\{|\[\s*[{\]])`)
	fenced       = text.LazyRegexp("(?is)```[ \t]*(?:jsonc?)?\\s*((?:\\[\\s*)?\\{.*?)```\\s*?(?:[\r\n]|$)")
	mentionsKey  = text.LazyRegexp(`(?i)Error(Message|Pattern)`)
)

// Add reads the text of one file: a rule, an array of rules or of issues, or the Markdown body of an issue.
func (s *Set) Add(name, text string) {
	if !startsAsJSON().MatchString(text) {
		s.addBody(Rule{Name: name}, text)
		return
	}
	var whole json.RawMessage
	if err := decode(text, &whole); err != nil {
		s.reject(name, err)
		return
	}
	var list []json.RawMessage
	if json.Unmarshal(whole, &list) != nil {
		s.addDocument(name, whole)
		return
	}
	if len(list) == 0 {
		s.reject(name, errors.New("the array is empty"))
	}
	for i, element := range list[:min(len(list), MaxRules+1)] {
		s.addDocument(fmt.Sprintf("%s[%d]", name, i+1), element)
	}
}

func (s *Set) addDocument(name string, data json.RawMessage) {
	var d document
	if err := json.Unmarshal(data, &d); err != nil {
		s.reject(name, errors.New("it is not a JSON object"))
		return
	}
	rule := Rule{Name: name, Title: textOf(d.Title), URL: cmp.Or(textOf(d.PageURL), textOf(d.URL))}
	if body := textOf(d.Body); body != "" && d.ErrorMessage == nil && d.ErrorPattern == nil {
		s.addBody(rule, body)
		return
	}
	if err := rule.fill(d); err != nil {
		s.reject(name, err)
		return
	}
	s.accept(rule)
}

// addBody takes the last valid rule among the fenced objects. Others, such as JSON that a test printed, are not faults.
func (s *Set) addBody(named Rule, body string) {
	var chosen *Rule
	blocks := slices.DeleteFunc(fenced().FindAllStringSubmatch(body, -1), func(m []string) bool { return !mentionsKey().MatchString(m[1]) })
	for i, block := range blocks {
		if block[1][0] == '[' {
			s.Add(named.Name, block[1])
			continue
		}
		var d document
		rule := named
		err := decode(block[1], &d)
		if err == nil {
			err = rule.fill(d)
		}
		switch {
		case err == nil:
			chosen = &rule
		case len(blocks) == 1:
			s.reject(named.Name, err)
		default:
			s.reject(fmt.Sprintf("%s, block %d", named.Name, i+1), err)
		}
	}
	if chosen != nil {
		s.accept(*chosen)
	} else if len(blocks) == 0 {
		s.reject(named.Name, errors.New("it is not JSON (which has no comments), and has no ```json block with ErrorMessage or ErrorPattern"))
	}
}

func (s *Set) accept(rule Rule) {
	s.Rules = append(s.Rules, rule)
	for _, doubt := range rule.doubts {
		s.Problems = append(s.Problems, Problem{Rule: rule.Name, Cause: doubt, Used: true})
	}
}

// decode names the two mistakes that keep most rules from ever matching.
func decode(text string, into any) error {
	err := json.Unmarshal([]byte(text), into)
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return err
	}
	before, advice := text[:max(min(int(syntax.Offset), len(text))-1, 0)], ""
	switch {
	case strings.Contains(err.Error(), "escape"):
		advice = "; double each backslash"
	case strings.HasSuffix(strings.TrimSpace(before), ","):
		advice = "; a comma may not follow the last member"
	}
	return fmt.Errorf("invalid JSON at its line %d: %w%s", strings.Count(before, "\n")+1, err, advice)
}

// textOf gives "" for any other type, since these keys are not the format's own.
func textOf(value json.RawMessage) (text string) {
	_ = json.Unmarshal(value, &text)
	return text
}

func entriesOf(key string, value json.RawMessage) ([]string, error) {
	entries := []string{""}
	if value != nil && json.Unmarshal(value, &entries[0]) != nil && json.Unmarshal(value, &entries) != nil {
		return nil, fmt.Errorf("%s must be a string or an array of strings", key)
	}
	return slices.DeleteFunc(entries, func(entry string) bool { return strings.TrimSpace(entry) == "" }), nil
}

func flagOf(key string, value json.RawMessage) (bool, error) {
	switch strings.ToLower(strings.Trim(string(value), `"`)) {
	case "", "null", "false":
		return false, nil
	case "true":
		return true, nil
	}
	return false, fmt.Errorf("%s must be true or false", key)
}
