package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// Failure is a reader's error when the program ran and did not succeed. That run is evidence, held under the key.
type Failure struct{ Output evidence.Output }

func (f *Failure) Error() string { return WhyFailed(f.Output) }

// AsFailure returns the *Failure in err's chain, or nil.
func AsFailure(err error) *Failure {
	failure, _ := errors.AsType[*Failure](err)
	return failure
}

const maxReasonRunes = 500

// WhyFailed says in one line why a run did not succeed. Programs put that last.
func WhyFailed(output evidence.Output) string {
	program := "the program"
	if len(output.Argv) > 0 {
		program = output.Argv[0]
	}
	said := strings.TrimSpace(output.Stderr)
	reason := strings.TrimSpace(said[strings.LastIndexAny(said, "\r\n")+1:])
	if reason == "" {
		reason = fmt.Sprintf("it exited with code %d and gave no reason", output.ExitCode)
	}
	line, _ := logtext.Clip(logtext.Clean(program+" failed: "+reason), maxReasonRunes)
	return line
}

// Read decodes the JSON that a program printed. Its error is a *Failure or the Source's.
func Read[T any](ctx context.Context, source providers.Source, ref providers.Ref) (T, evidence.Output, error) {
	var value T
	output, err := evidence.Run(ctx, source, ref)
	if err != nil {
		return value, output, err
	}
	if output.Status != evidence.StatusOK {
		return value, output, &Failure{output}
	}
	if err := json.Unmarshal([]byte(output.Stdout), &value); err != nil {
		return value, output, ref.Errorf(providers.InvalidResponse, "%s is not the JSON that was expected: %v", ref.Key(), err)
	}
	return value, output, nil
}

// Context is all that is kept of kubectl's configuration.
type Context struct {
	Name string `json:"name"`
	// Namespace is "default" if the context sets none.
	Namespace string `json:"namespace"`
}

// CurrentContext returns kubectl's context. That it has none is a *Failure.
func CurrentContext(ctx context.Context, source providers.Source) (Context, error) {
	current, _, err := Read[Context](ctx, source, evidence.ClassContext.Of(providers.Resource{}))
	return current, err
}

// List is what kubectl get prints.
type List[T any] struct {
	Items []T `json:"items"`
}

// Metadata is what every object has.
type Metadata struct {
	Name              string            `json:"name"`
	Namespace         string            `json:"namespace"`
	Labels            map[string]string `json:"labels"`
	Annotations       map[string]string `json:"annotations"`
	CreationTimestamp string            `json:"creationTimestamp"`
	DeletionTimestamp string            `json:"deletionTimestamp"`
}

// Object is any object, as far as they are alike.
type Object struct {
	Kind     string   `json:"kind"`
	Metadata Metadata `json:"metadata"`
}

// Condition is one aspect of an object's status.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Namespaces returns the names of the namespaces, sorted.
func Namespaces(ctx context.Context, source providers.Source) (names []string, _ evidence.Output, _ error) {
	list, output, err := Read[List[Object]](ctx, source, evidence.ClassNamespaces.Of(providers.Resource{}))
	for _, object := range list.Items {
		names = append(names, object.Metadata.Name)
	}
	slices.Sort(names)
	return names, output, err
}

// Pods returns a namespace's pods, in the order of their names.
func Pods(ctx context.Context, source providers.Source, namespace string) ([]Pod, error) {
	ref, err := ObjectsRef("pods", namespace)
	if err != nil {
		return nil, err
	}
	list, _, err := Read[List[Pod]](ctx, source, ref)
	text.Sort(list.Items, func(a, b Pod) int { return strings.Compare(a.Name, b.Name) })
	return list.Items, err
}
