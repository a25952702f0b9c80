package folder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// Collection implements providers.Collectable.
func (p provider) Collection() providers.Collection {
	return providers.Collection{
		Title: "a folder", Usage: "collect a folder, a zip or a file of logs and test reports as one run", Argument: "<path>",
		Options: options, Target: p.target,
		Check: func(wants *providers.Wants) error {
			_, err := givenIn(*wants)
			return err
		},
		Query: &providers.QueryForm{
			Usage: "collect each subfolder of a folder as one run, into one snapshot", Example: `{"parent":"runs"}`, Argument: "parent",
			New: func() ([]providers.Field, func() (providers.Query, error)) {
				q := &query{}
				return []providers.Field{{Key: "parent", Value: &q.Parent, Form: providers.NotBlank}}, q.checked
			},
		},
	}
}

// aboutFlags holds the text of each flag that stands for a key of run.json.
type aboutFlags map[string]*string

// options is also asked for the values that its flags were given, so it keeps those.
func options(wants *providers.Wants) (all []providers.Option) {
	flags, isDeclared := wants.Own.(aboutFlags)
	if !isDeclared {
		flags = aboutFlags{}
		for _, field := range aboutFields {
			flags[field.name] = new(string)
		}
		// A folder may be gone tomorrow, so all of it is kept, whatever its result.
		wants.Own, wants.LogScope = flags, providers.ScopeAll
	}
	for _, field := range aboutFields {
		all = append(all, providers.Option{Name: field.name, Usage: field.usage, Value: flags[field.name]})
	}
	return all
}

func givenIn(wants providers.Wants) (given About, err error) {
	flags, _ := wants.Own.(aboutFlags)
	for _, field := range aboutFields {
		if text := flags[field.name]; text != nil {
			err = errors.Join(err, given.Set(field.name, *text))
		}
	}
	return given, err
}

func (p provider) target(ctx context.Context, _ providers.Evidence, wants providers.Wants, path string) (providers.Target, error) {
	given, err := givenIn(wants)
	if err != nil {
		return providers.Target{}, err
	}
	name, _, err := p.disk.List(ctx, path, given)
	return providers.Target{Record: ListingRef(name)}, err
}

// query selects the subfolders and zips in a folder.
type query struct {
	Parent string `json:"parent"`
}

func (q *query) checked() (providers.Query, error) {
	if q.Parent == "" {
		return nil, errors.New("give parent, the folder that holds a folder for each run")
	}
	return *q, nil
}

func (q query) Encode() []byte {
	data, _ := json.Marshal(q) // Text always encodes.
	return data
}

// SetRef goes by the parent's name, as a run's key does by its folder's.
func (q query) SetRef() providers.Ref {
	return ClassSet.Of(providers.Resource{Query: fmt.Sprintf("%x", sha256.Sum256([]byte(nameOf(q.Parent))))})
}

func (q query) Finder(at providers.Server) providers.Finder {
	return &finder{query: q, disk: at.Provider.(provider).disk, wants: at.Wants}
}

type finder struct {
	query
	disk    Disk
	wants   providers.Wants
	scanned int
}

func (*finder) Pin(time.Time) {}

// Scan visits the newest first. Runs without a time go by their names, from the last.
func (f *finder) Scan(ctx context.Context, _ providers.Source, caps providers.SetCaps, _ func(string), visit func(providers.Found)) error {
	given, err := givenIn(f.wants)
	paths, listErr := f.disk.RunsIn(f.Parent)
	if err = cmp.Or(err, listErr); err != nil {
		return providers.BadQuery{Err: err}
	}
	slices.Reverse(paths)
	var limit error
	if caps.MaxScanBuilds > 0 && int64(len(paths)) > caps.MaxScanBuilds {
		paths, limit = paths[:caps.MaxScanBuilds], providers.ErrScanLimit
	}
	// Without a pipeline of their own, the runs are all of one, which is named after their parent.
	given.DefaultPipeline = nameOf(f.Parent)
	var runs []providers.Found
	for _, path := range paths {
		switch name, listing, err := f.disk.List(ctx, path, given); {
		case errors.Is(err, ErrEmpty):
		case err != nil:
			return providers.BadQuery{Err: err}
		default:
			runs = append(runs, providers.Found{Target: providers.Target{Record: ListingRef(name)}, Epoch: listing.Epoch(), Ended: listing.Time.Time})
		}
	}
	if f.scanned = len(paths); runs == nil {
		return providers.BadQuery{Err: fmt.Errorf("%.200s has no subfolder or zip with logs in it; hlx collect folder takes it as one run", f.Parent)}
	}
	text.Sort(runs, func(a, b providers.Found) int { return b.Ended.Compare(a.Ended) })
	for _, run := range runs {
		visit(run)
	}
	return limit
}

func (*finder) Matches(context.Context, providers.Source, providers.Ref) (bool, error) {
	return true, nil
}

func (*finder) Document(members []providers.Target, complete bool) []byte {
	set := struct {
		Members  []string `json:"members"`
		Complete bool     `json:"complete"`
	}{Complete: complete}
	for _, member := range members {
		set.Members = append(set.Members, member.Record.Name)
	}
	slices.Sort(set.Members)
	data, _ := json.Marshal(set) // Text always encodes.
	return data
}

func (f *finder) Describe() providers.Search {
	return providers.Search{Written: f.Encode(), Effective: f.Encode(), Scanned: f.scanned}
}
