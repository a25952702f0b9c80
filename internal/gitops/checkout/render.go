package checkout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/runner"
	"github.com/hlx/hlx/providers"
)

// The limits of a rendering.
const (
	RenderTimeout  = 60 * time.Second
	MaxRenderBytes = 64 << 20
	maxMemoBytes   = 128 << 20
	// largeCheckout is the number of files from which a scan costs as much as a rendering, so that renderings go by the
	// tree that their reader has just fetched.
	largeCheckout = 5000
)

// job is a rendering that is being prepared.
type job struct {
	*disk
	*scan
	ref     providers.Ref
	command runner.Command
	// private counts the last arguments, which may hold secrets.
	private int
	// inputs are the files that the program reads, and known the secrets in what else it is given.
	inputs, known []string
	// loaded maps each path that helm opens to the file that it leads to. A chart that has others, such as those
	// that git ignores, is rendered from a copy of these.
	loaded    map[string]string
	leavesOut bool
	// seen counts the files and folders of a chart.
	seen int
	// outsideSchema says that helm would fetch something in order to validate the values.
	outsideSchema bool
}

// planner checks that a rendering would stay within the checkout, and gives the job its command.
type planner func(*job) error

// renderings holds those of one state of the checkout.
type renderings struct {
	flights singleflight.Group
	mu      sync.Mutex
	state   int64
	bodies  map[providers.Key][]byte
	bytes   int
}

func (r *renderings) get(state int64, key providers.Key) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state != r.state {
		return nil
	}
	return r.bodies[key]
}

func (r *renderings) put(state int64, key providers.Key, body []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state > r.state {
		r.state, r.bodies, r.bytes = state, map[providers.Key][]byte{}, 0
	}
	// Checks go through every chart in order, so evicting the oldest would make each of them miss.
	if size := len(key) + len(body); state == r.state && r.bytes+size <= maxMemoBytes {
		r.bodies[key] = body
		r.bytes += size
	}
}

// programSlots bounds the programs that render at once, and so the output that is in memory.
var programSlots = sync.OnceValue(func() chan struct{} { return make(chan struct{}, min(runtime.GOMAXPROCS(0)+1, maxReaders)) })

func (s *Source) rendering(ctx context.Context, ref providers.Ref, plan planner) ([]byte, error) {
	current := s.latest.Load()
	if !current.isRecent() || len(current.entries) < largeCheckout {
		var err error
		if current, err = s.scan(ctx); err != nil {
			return nil, err
		}
	}
	for {
		ranHere := false
		flight := s.renderings.flights.DoChan(fmt.Sprint(current.state, " ", ref.Key()), func() (any, error) {
			ranHere = true
			return s.renderOnce(ctx, &job{scan: current, ref: ref, loaded: map[string]string{}}, plan)
		})
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case result := <-flight:
			// A rendering that ended because another caller gave up is started again.
			if ranHere || !errors.Is(result.Err, errAbandoned) {
				body, _ := result.Val.([]byte)
				return body, result.Err
			}
		}
	}
}

var errAbandoned = errors.New("the rendering was abandoned")

func (s *Source) renderOnce(ctx context.Context, j *job, plan planner) (body []byte, err error) {
	if body := s.renderings.get(j.state, j.ref.Key()); body != nil {
		return body, nil
	}
	if j.disk, err = s.open(); err != nil {
		return nil, err
	}
	defer j.Close()
	if err := plan(j); err != nil {
		return nil, err
	}
	output, err := j.run(ctx)
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%w: %w", errAbandoned, context.Cause(ctx))
	}
	if err != nil {
		return nil, err
	}
	if output, err = s.maskOutput(j, output); err != nil {
		return nil, err
	}
	// A change in a folder that is skipped would go unseen.
	isWatched := !slices.ContainsFunc(j.inputs, func(name string) bool { return j.find(name) == nil })
	if body, err = json.Marshal(output); err == nil && isWatched && output.Status != evidence.StatusTimeout {
		s.renderings.put(j.state, j.ref.Key(), body)
	}
	return body, err
}

func (j *job) run(ctx context.Context) (evidence.Output, error) {
	select {
	case programSlots() <- struct{}{}:
		defer func() { <-programSlots() }()
	case <-ctx.Done():
		return evidence.Output{}, context.Cause(ctx)
	}
	j.command.Dir, j.command.Timeout, j.command.MaxBytes = j.dir, RenderTimeout, MaxRenderBytes
	if j.leavesOut {
		scratch, err := j.stage()
		if err != nil {
			return evidence.Output{}, err
		}
		defer scratch.Remove() //nolint:errcheck // the next rendering sweeps a folder that resists
		j.command.Dir = scratch.Path
	}
	j.command.Env = append(j.command.Env, "KUBECONFIG="+os.DevNull)
	output, err := runner.Run(ctx, j.command)
	switch {
	case errors.Is(err, runner.ErrNotInstalled):
		return output, j.ref.Errorf(providers.NotFound, "%v", err)
	case err != nil:
		return output, err
	case output.Dropped > 0:
		return output, j.ref.Errorf(providers.InvalidResponse, "%s renders to more than %d MiB; render a part of it", j.ref.Path, MaxRenderBytes>>20)
	case output.Status != evidence.StatusOK:
		output.Stdout = "" // A part of a rendering would pass for the whole.
	}
	if j.leavesOut {
		output.Stderr = withoutFolder(output.Stderr, j.command.Dir)
	}
	output.Argv = output.Argv[:len(output.Argv)-j.private]
	return output, nil
}

// input returns where a path that a key names ends. It must be in the checkout, and neither ignored nor in a
// folder that is skipped.
func (j *job) input(given string) (string, error) {
	name, err := evidence.CleanPath(given)
	if err != nil {
		return "", j.ref.Errorf(providers.AccessDenied, "%v", err)
	}
	end := j.tree.Follow(name)
	switch listed := j.find(end); {
	case listed != nil && (listed.IsIgnored() || listed.info == nil && listed.Withheld != ""):
		return "", j.ref.Errorf(providers.AccessDenied, "%s %s", end, listed.Withheld)
	case listed == nil && len(j.tree.Under(end)) == 0:
		return "", j.ref.Errorf(providers.NotFound, "the repository has no file or folder %.200q", name)
	}
	if _, err := j.follow(end); err != nil {
		return "", j.ref.Errorf(providers.AccessDenied, "%s has changed, and now %v", end, err)
	}
	if j.find(end) != nil {
		j.loaded[end] = end
	}
	return end, nil
}

// localPath is a path that no program takes for a flag, a URL or a chart in a registry.
func localPath(name string) string {
	if name == evidence.Root {
		return name
	}
	return "./" + name
}
