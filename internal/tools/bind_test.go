package tools_test

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/tools"
)

type sample struct {
	BuildParam
	Top   int      `json:"top" default:"20" min:"1" max:"99"`
	Tail  *int64   `json:"tail" default:"500"`
	State string   `json:"state" default:"all" enum:"all,inProgress" also:"running=inProgress"`
	Text  string   `json:"text" default:"error" doc:"What to find"`
	Deep  bool     `json:"deep" default:"true"`
	IDs   []string `json:"ids"`
}

var echo = tools.Define(tools.Spec{Name: "echo"}, func(_ context.Context, _ *tools.Env, in sample) (sample, error) { return in, nil })

func bind(t *testing.T, object string) (sample, error) {
	t.Helper()
	args, err := tools.ParseArgs([]byte(object))
	if err != nil {
		return sample{}, err
	}
	bound, err := echo.Call(t.Context(), nil, args)
	in, _ := bound.(sample)
	return in, err
}

func TestBindAcceptsLooseArguments(t *testing.T) {
	for object, change := range map[string]func(*sample){
		`{"buildIdOrUrl":"7"}`:                                            func(*sample) {},
		`{"BUILDID":7.0}`:                                                 func(*sample) {},
		`{"buildUrl":"9","buildId":"8","build_id":7}`:                     func(*sample) {},
		`{"buildIdOrUrl":"7","build_id":"8"}`:                             func(*sample) {},
		`{"buildIdOrUrl":null,"buildId":7}`:                               func(*sample) {},
		`{"buildId":7,"top":"","tail":" ","state":"","deep":null}`:        func(*sample) {},
		`{"buildId":7,"text":null,"ids":null,"Top":20,"top":20}`:          func(*sample) {},
		`{"buildId":9007199254740993}`:                                    func(s *sample) { s.BuildIDOrURL = "9007199254740993" },
		`{ "buildId" : 7 , "top" : " 12 ", "tail": -1e1, "deep":"FALSE"}`: func(s *sample) { s.Top, s.Tail, s.Deep = 12, new(int64(-10)), false },
		`{"buildId":7,"tail":null}`:                                       func(s *sample) { s.Tail = nil },
		`{"buildId":7,"state":" INPROGRESS "}`:                            func(s *sample) { s.State = "inProgress" },
		`{"buildId":7,"state":"Running"}`:                                 func(s *sample) { s.State = "inProgress" },
		`{"buildId":7,"text":"  Failed"}`:                                 func(s *sample) { s.Text = "  Failed" },
		`{"buildId":7,"text":""}`:                                         func(s *sample) { s.Text = "" },
		`{"buildId":7,"text":true}`:                                       func(s *sample) { s.Text = "true" },
		`{"buildId":7,"ids":["a,b",3]}`:                                   func(s *sample) { s.IDs = []string{"a,b", "3"} },
		`{"buildId":7,"ids":"a, b,"}`:                                     func(s *sample) { s.IDs = []string{"a", "b"} },
		`{"buildId":7,"ids":" [\"a\"]"}`:                                  func(s *sample) { s.IDs = []string{"a"} },
	} {
		want := sample{BuildParam: BuildParam{BuildIDOrURL: "7"}, Top: 20, Tail: new(int64(500)), State: "all", Text: "error", Deep: true}
		change(&want)
		got, err := bind(t, object)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v; want %+v", object, got, err, want)
		}
		offered, _ := tools.Marshal(tools.ActionFor("echo", want).Arguments)
		if again, err := bind(t, string(offered)); err != nil || !reflect.DeepEqual(again, want) {
			t.Errorf("%s is offered again as %s, which gives %+v, %v", object, offered, again, err)
		}
	}
}

func TestBindNamesWhatIsWrong(t *testing.T) {
	for object, want := range map[string]string{
		`[7]`:                               "one JSON object",
		`null`:                              "buildIdOrUrl is required",
		`{"buildId":" "}`:                   "buildIdOrUrl is required",
		`{"buildId":{"id":7}}`:              "takes one string",
		`{"buildId":7,"BuildId":8}`:         "given twice",
		`{"buildId":7,"top":1.5}`:           "top must be a whole number",
		`{"buildId":7,"top":"NaN"}`:         "top must be a whole number",
		`{"buildId":7,"tail":1e30}`:         "tail must be a whole number",
		`{"buildId":7,"top":0}`:             "at least 1",
		`{"buildId":7,"top":"100"}`:         "at most 99",
		`{"buildId":7,"deep":"maybe"}`:      "true or false",
		`{"buildId":7,"state":"done"}`:      "use one of all, inProgress",
		`{"buildId":7,"ids":[["a"]]}`:       "array of strings",
		`{"tial":1}`:                        "Unknown parameter 'tial' for tool 'echo'. Did you mean: tail? Valid parameters: buildIdOrUrl, top, tail, state, text, deep, ids",
		`{"somethingElseEntirely\u001b":1}`: `'somethingElseEntirely\x1b' for tool 'echo'. Valid`,
	} {
		if _, err := bind(t, object); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want %q", object, err, want)
		}
	}
}

func TestSchemaKeepsOrderAndSingleTypes(t *testing.T) {
	const want = `{"type":"object","properties":{"buildIdOrUrl":{"type":"string","description":"Build id or URL"},` +
		`"top":{"type":"integer","default":20},"tail":{"type":"integer","default":500},` +
		`"state":{"type":"string","default":"all","enum":["all","inProgress"]},` +
		`"text":{"type":"string","description":"What to find","default":"error"},"deep":{"type":"boolean","default":true},` +
		`"ids":{"type":"array","items":{"type":"string"}}},"required":["buildIdOrUrl"]}`
	if got := string(echo.InputSchema()); got != want {
		t.Errorf("got %s", got)
	}
}

// BuildParam is a parameter with aliases, as the tools embed it.
type BuildParam struct {
	BuildIDOrURL string `json:"buildIdOrUrl" required:"true" alias:"build_id,buildId,buildUrl" doc:"Build id or URL"`
}
