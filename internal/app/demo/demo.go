// Package demo shows the main job from end to end, on a simulator and with no credential.
package demo

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/azdolive"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/providers/helix/helixlive"
	"github.com/hlx/hlx/providers/live"
	"github.com/hlx/hlx/replay"
)

// Run leaves a snapshot at export, or in a new temp folder if that is empty. It does not touch the user's cache.
func Run(ctx context.Context, w io.Writer, export string) error {
	work, err := os.MkdirTemp("", "hlx-demo-")
	if err != nil {
		return fmt.Errorf("the demo needs a temp folder: %w; set TMPDIR to one that can be written", err)
	}
	cacheDir := filepath.Join(work, "cache")
	if export == "" {
		export = filepath.Join(work, "snapshot")
		defer os.RemoveAll(cacheDir)
	} else {
		defer os.RemoveAll(work)
	}
	m, err := collect(ctx, w, cacheDir, export)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "\n2. The simulator is stopped. These answers come from the snapshot alone.\n")
	engine, err := replay.Open(m.Snapshot.Path, replay.WithWorkDir(cacheDir))
	if err != nil {
		return err
	}
	defer engine.Close()
	if err := (tour{engine: engine, w: w, build: m.Source.BuildID}).run(ctx); err != nil {
		return err
	}
	return printConnection(w, m.Snapshot.Path)
}

func collect(ctx context.Context, w io.Writer, cacheDir, export string) (*manifest.Manifest, error) {
	token := rand.Text()
	sim, err := simci.Start(simci.Options{Token: token})
	if err != nil {
		return nil, err
	}
	defer sim.Close()
	build := simci.Generate(simci.Spec{})
	sim.Add(build)
	sim.Add(simci.Generate(simci.Spec{
		Seed: 1, ID: build.ID - 1, Branch: "refs/heads/main", QueueTime: build.QueueTime.Add(-24 * time.Hour), Succeeded: true,
	}))
	fmt.Fprintf(w, "1. Collecting failed build %d, with its baseline, from a simulated Azure DevOps and Helix on this machine.\n", build.ID)

	origins := map[string]providers.Origin{}
	if origins[azdo.Provider], err = azdolive.New(live.Options{BaseURL: sim.AzdoURL, Credentials: live.Credential{Token: token, Path: "demo"}}); err != nil {
		return nil, err
	}
	if origins[helix.Provider], err = helixlive.New(live.Options{BaseURL: sim.HelixURL}); err != nil {
		return nil, err
	}
	gatherer := &collector.Collector{
		Providers: all.At(all.Sites{Endpoints: map[string]string{azdo.Provider: sim.AzdoURL}}), Origins: origins, CacheDir: cacheDir, Version: version.String(),
	}
	gatherer.ReadBaseline = online.BaselineReader(func(in providers.Evidence) *tools.Env {
		return &tools.Env{Source: in.Source, Catalog: in.Catalog, Held: in.Held, Providers: gatherer.Providers, Clock: in.Now}
	})
	job := collector.Job{Policy: collector.DefaultPolicy(), Export: export, Baseline: 10}
	m, err := gatherer.Collect(ctx, azdo.Provider, build.URL(), job)
	if err != nil {
		return nil, err
	}
	s := m.Snapshot
	fmt.Fprintf(w, "   %d requests, %d gaps. The snapshot holds %d resources, %d bytes in %d:\n   %s\n",
		len(sim.Requests()), len(m.IncompleteDetails), s.Keys, s.RawBytes, s.StoredBytes(), s.Path)
	return m, nil
}

type clientConfig struct {
	Servers map[string]serverConfig `json:"mcpServers"`
}

type serverConfig struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

func printConnection(w io.Writer, snapshot string) error {
	fmt.Fprintf(w, "\n3. To let an agent ask its own questions, add this to its MCP client's configuration.\n")
	command, err := os.Executable()
	if err != nil || strings.Contains(command, "go-build") {
		// The binary that go run made will not last.
		command = "hlx"
		fmt.Fprintf(w, "   Install the binary first: go install ./cmd/hlx\n")
	}
	config, err := json.MarshalIndent(clientConfig{Servers: map[string]serverConfig{
		"hlx": {Command: command, Args: []string{"mcp"}, Env: map[string]string{settings.SnapshotVariable: snapshot}},
	}}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "\n%s\n", config)
	}
	return err
}
