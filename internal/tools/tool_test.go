package tools

import (
	"context"
	"testing"
)

func TestParamsAreReadOnFirstUseAndChangedInACopy(t *testing.T) {
	type input struct {
		A string `json:"a" enum:"x,y" alias:"b,c" also:"z=x"`
		N int    `json:"n" min:"1" max:"9"`
	}
	var tool Tool
	define := func() { tool = Define(Spec{}, func(context.Context, *Env, input) (Text, error) { return "", nil }) }
	if allocations := testing.AllocsPerRun(1, define); allocations > 5 {
		t.Errorf("defining a tool takes %v allocations, which every command pays for every tool", allocations)
	}
	changed := tool.WithParams(func(p *Param) { p.Doc = "changed" })
	if changed.Param("n").Doc != "changed" || tool.Param("n").Doc != "" {
		t.Errorf("got %+v from %+v", changed.Params(), tool.Params())
	}
}
