package tfcheck

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/text"
)

var errRunsProgram = errors.New("runs a program while planning, which can read any file")

var (
	// runsProgram matches the types of data source whose result is the output of a program or a build.
	runsProgram = text.LazyRegexp(`^(?:(?:toolbox_)?external|(?:shell|exec|command|kustomization)(?:_\w+)?|local_(?:command|exec))$`)
	// readsLocally matches the types of data source whose provider works on local files, so that a plain "path" is one.
	readsLocally = text.LazyRegexp(`^(?:local|archive|sops|kubectl|helm|dotenv|git|template|file|jsonnet)(?:_|$)`)
	// localArgument matches the arguments of those that hold a path, and fileArgument the ones of any provider's.
	localArgument = text.LazyRegexp(`(?:^|_)(?:paths?|pattern|chart|source)$`)
	fileArgument  = text.LazyRegexp(`(?:^|_)(?:files?|file_?names?|file_?paths?|dir|directory)$`)
)

// checkProvided judges what a block has a provider or a backend read. Validation reads no data source.
func (s *scope) checkProvided(block *hclsyntax.Block, same []*hclsyntax.Block) error {
	if len(block.Labels) != 2 {
		return nil
	}
	kind, isRead := block.Labels[0], block.Type == "data" || block.Type == "ephemeral"
	switch {
	case (block.Type == "key_provider" || block.Type == "method") && kind == "external":
		return refusal(block.TypeRange, "the external encryption", errRunsProgram)
	case s.Action == cluster.ActionValidate:
		return nil
	case isRead && kind == "terraform_remote_state":
		return s.checkRemoteState(same, block.TypeRange)
	case isRead && runsProgram().MatchString(kind):
		return refusal(block.TypeRange, "the data source "+kind, errRunsProgram)
	case isRead, block.Type == "resource" && kind == "helm_release":
		for _, name := range slices.Sorted(maps.Keys(block.Body.Attributes)) {
			if err := s.checkArgument(kind, block.Body.Attributes[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scope) checkArgument(kind string, argument *hclsyntax.Attribute) error {
	isTemplate := kind == "template_file" && argument.Name == "template"
	isPath := fileArgument().MatchString(argument.Name) || readsLocally().MatchString(kind) && localArgument().MatchString(argument.Name)
	if !isTemplate && !isPath || strings.HasPrefix(argument.Name, "output_") {
		return nil
	}
	subject := "the " + argument.Name + " of " + kind
	values := s.evaluate(argument.Expr)
	values.add(values.elements().field("value"))
	given, err := values.strings()
	if err != nil {
		return refusal(argument.SrcRange, subject, err)
	}
	for _, text := range given {
		switch {
		case isTemplate:
			err = s.template(nil).checkTemplate(text, argument.SrcRange)
		case argument.Name == "pattern":
			err = s.checkDocuments(text, argument.SrcRange, subject)
		case kind == "archive_file" || kind == "helm_release":
			// A plan shows their hashes and versions.
			err = refusal(argument.SrcRange, subject, s.allow(text, Locate))
		default:
			err = refusal(argument.SrcRange, subject, s.allow(text, ReadFolder))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkDocuments judges the files that match a pattern, which kubectl_path_documents renders as templates.
func (s *scope) checkDocuments(pattern string, at hcl.Range, subject string) error {
	matches, err := s.glob(pattern)
	if err != nil {
		return refusal(at, subject, err)
	}
	for _, match := range matches {
		if err := s.template(nil).checkTemplateFile(match, at, subject); err != nil {
			return err
		}
	}
	return nil
}
