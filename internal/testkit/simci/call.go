package simci

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// call is a request on its way to an answer.
type call struct {
	*Server
	service
	request *http.Request
	path    []string
	// query has its names in lower case, as both services ignore their case.
	query url.Values
	// args are the path segments that the route's wildcards matched.
	args []string
	// invalid describes a query value that could not be read. It turns the answer into a 400.
	invalid string
	// repo is the GitHub repository that was asked for, and apiPrefix is /api/v3 if it was asked as of Enterprise Server.
	repo      *repository
	apiPrefix string
}

func newCall(s *Server, of service, r *http.Request) *call {
	c := &call{Server: s, service: of, request: r, query: url.Values{}}
	for segment := range strings.SplitSeq(strings.Trim(r.URL.EscapedPath(), "/"), "/") {
		plain, _ := url.PathUnescape(segment) // EscapedPath is always valid.
		c.path = append(c.path, plain)
	}
	for name, values := range r.URL.Query() {
		c.query[strings.ToLower(name)] = values
	}
	return c
}

func (c *call) answer() reply {
	if c.request.Method != http.MethodGet {
		return c.failure(http.StatusMethodNotAllowed, "", "Only GET is supported.")
	}
	for name := range c.query {
		if !containsFold(strings.Fields(c.params), name) {
			c.reject(name)
		}
	}
	c.model.RLock()
	defer c.model.RUnlock()
	answer := c.handle(c)
	if c.invalid != "" {
		return c.failure(http.StatusBadRequest, "InvalidArgumentValueException", c.invalid)
	}
	return answer
}

// route pairs a path with its handler. In the pattern, * is one segment and a final ** is all the rest.
type route struct {
	pattern string
	handle  func(*call) reply
}

func (c *call) dispatch(routes []route, path []string) reply {
	for _, r := range routes {
		if args, ok := matchPath(r.pattern, path); ok {
			c.args = args
			return r.handle(c)
		}
	}
	return c.failure(http.StatusNotFound, "HttpException", "No route has the path "+c.request.URL.Path)
}

func matchPath(pattern string, path []string) (args []string, ok bool) {
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		switch {
		case i == len(path):
			return nil, false
		case part == "**":
			return append(args, strings.Join(path[i:], "/")), true
		case part == "*":
			args = append(args, path[i])
		case !strings.EqualFold(part, path[i]):
			return nil, false
		}
	}
	return args, len(parts) == len(path)
}

func (c *call) param(name string) string { return c.query.Get(strings.ToLower(name)) }

func (c *call) reject(name string) {
	c.invalid = fmt.Sprintf("The value %q is not valid for %s.", c.param(name), name)
}

// rejectAccept refuses a media type for which the service would send another form, which is not simulated.
func (c *call) rejectAccept(mediaType string) {
	if strings.HasPrefix(c.request.Header.Get("Accept"), mediaType) {
		c.invalid = "The answer as " + mediaType + " is not simulated."
	}
}

// number reads a count, which is zero when absent.
func (c *call) number(name string) int {
	n, err := strconv.Atoi(c.param(name))
	if c.param(name) != "" && (err != nil || n < 0) {
		c.reject(name)
		return 0
	}
	return n
}

// moment reads a time, which is zero when absent.
func (c *call) moment(name string) time.Time {
	t, err := time.Parse(time.RFC3339, c.param(name))
	if err != nil && c.param(name) != "" {
		c.reject(name)
	}
	return t
}

// list reads a comma list. If allowed values are given, it takes no others.
func (c *call) list(name string, allowed ...string) []string {
	values := strings.FieldsFunc(c.param(name), func(r rune) bool { return r == ',' })
	for _, value := range values {
		if len(allowed) > 0 && !containsFold(allowed, value) {
			c.reject(name)
		}
	}
	return values
}

func containsFold(list []string, value string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, value) })
}

// allows reports whether a filter is absent or names value.
func allows(filter []string, value string) bool {
	return len(filter) == 0 || containsFold(filter, value) || containsFold(filter, "all")
}

// matchesGlob compares without case, with * standing for any text. An empty pattern matches everything.
func matchesGlob(pattern, text string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	return pattern == "" || regexp.MustCompile("(?is)^"+expression+"$").MatchString(text)
}

// link appends escaped path segments to base.
func link(base string, segments ...any) string {
	for _, segment := range segments {
		base += "/" + url.PathEscape(fmt.Sprint(segment))
	}
	return base
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// argID reads a path segment as an id, which is zero if it is none.
func argID(segment string) int64 {
	id, _ := strconv.ParseInt(segment, 10, 64)
	return id
}
