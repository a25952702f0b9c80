package azdotools

import (
	"context"
	"fmt"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// serviceChangeLimit is where the service ends a list of changes, without saying so.
const serviceChangeLimit = 200

// ChangesInput is the input of azdo_changes.
type ChangesInput struct {
	BuildParam
	Top int `json:"top" default:"20" min:"1" doc:"Most rows"`
}

// ChangeRow is one commit.
type ChangeRow struct {
	ID        tools.Null     `json:"id"`
	Message   tools.Null     `json:"message"`
	Author    Author         `json:"author"`
	Timestamp providers.Time `json:"timestamp"`
}

// Author wrote a commit.
type Author struct {
	DisplayName tools.Null `json:"displayName"`
}

// Changes handles azdo_changes.
func Changes(ctx context.Context, env *tools.Env, in ChangesInput) (List[ChangeRow], error) {
	list, err := firstRows(ctx, env, in, in.Top, ChangeRows)
	list.Note = text.Join(" ", list.Note, ChangesCaveat(len(list.Results)))
	return list, err
}

// ChangesCaveat warns of a list of changes that the service may have cut short, and is empty for any other.
func ChangesCaveat(total int) string {
	if total != serviceChangeLimit {
		return ""
	}
	return fmt.Sprintf("Azure DevOps lists at most %d changes, so the build may contain more.", total)
}

// ChangeRows returns the whole list, whatever Top is.
func ChangeRows(ctx context.Context, env *tools.Env, in ChangesInput) (Rows[ChangeRow], error) {
	reader, err := in.Reader(env)
	return rowsOf(azdo.ClassChanges.Of(reader.IDs()), reader.Changes(ctx), changeRow), err
}

func changeRow(change azdo.Change) ChangeRow {
	return ChangeRow{
		ID: tools.Shown(change.ID), Message: tools.Shown(change.Message),
		Author: Author{DisplayName: tools.Shown(change.Author.DisplayName)}, Timestamp: change.Timestamp,
	}
}
