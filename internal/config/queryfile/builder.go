package queryfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// Builder makes a query from loosely typed keys and values.
type Builder struct {
	fields []providers.Field
	given  []string
	// Finish returns the query, checked and normalized.
	Finish func() (providers.Query, error)
}

// NewBuilder starts an empty query.
func NewBuilder(form *providers.QueryForm) *Builder {
	fields, finish := form.New()
	return &Builder{fields: fields, Finish: finish}
}

// Set gives a key, in any letter case, its value: nil, a string, a json.Number, or for a list a []any of those.
func (b *Builder) Set(key string, value any) error {
	var keys []string
	for _, field := range b.fields {
		keys = append(keys, field.Key)
		if !strings.EqualFold(field.Key, key) {
			continue
		}
		if slices.Contains(b.given, field.Key) {
			return fmt.Errorf("%s is given twice; keep one", field.Key)
		}
		b.given = append(b.given, field.Key)
		if err := set(field, value); err != nil {
			return fmt.Errorf("%s: %w", field.Key, err)
		}
		return nil
	}
	if slices.Contains([]string{"top", "limit", "offset", "all", "projection"}, strings.ToLower(key)) {
		return fmt.Errorf("unknown key %q: a query has no pages or projections, so remove it; --max-builds bounds a collection", key)
	}
	return UnknownKey(key, keys)
}

// scalar keeps a number as it was written, since build number 20260102.10 is not 20260102.1.
func scalar(value any) (string, error) {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value), nil
	case json.Number:
		return value.String(), nil
	}
	return "", errors.New("give one text or number here")
}

// zeroFraction is how programs that have only floats write a whole number. Three zeros could be thousands.
var zeroFraction = text.LazyRegexp(`\.00?$`)

func set(field providers.Field, value any) error {
	if value == nil {
		return nil
	}
	if to, isList := field.Value.(*[]string); isList {
		return setList(to, value)
	}
	text, err := scalar(value)
	switch {
	case err != nil:
		return err
	case field.Form == providers.NotBlank && text == "":
		return errors.New("it is blank; give a name or remove the key")
	case field.Form == providers.Digits:
		text = zeroFraction().ReplaceAllString(text, "")
	}
	switch to := field.Value.(type) {
	case *string:
		*to = text
	case *int:
		err = setPositive(to, text)
	case *int64:
		err = setPositive(to, text)
	case *providers.Time:
		parse := providers.ParseMinTime
		if field.Form == providers.RangeEnd {
			parse = providers.ParseMaxTime
		}
		*to, err = parse(text)
	default:
		err = to.(func(string) error)(text)
	}
	return err
}

func setPositive[T int | int64](to *T, text string) error {
	text = zeroFraction().ReplaceAllString(text, "")
	if text == "" {
		return nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n <= 0 {
		return fmt.Errorf("%.40q is not a positive whole number", text)
	}
	*to = T(n)
	return nil
}

// setList also takes a comma list, as the command line does.
func setList(to *[]string, value any) error {
	items, isList := value.([]any)
	if !isList {
		csv, err := scalar(value)
		if csv != "" {
			*to = strings.Split(csv, ",")
		}
		return err
	}
	for _, item := range items {
		text, err := scalar(item)
		if err != nil {
			return errors.New("give a list of texts here")
		}
		*to = append(*to, text)
	}
	return nil
}

// UnknownKey is the error for a key that is none of keys, in a query or in the file around one.
func UnknownKey(key string, keys []string) error {
	return fmt.Errorf("unknown key %.80q.%s The keys are %s", key, text.Suggest(key, keys), strings.Join(keys, ", "))
}
