package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hlx/hlx/internal/gitops/repoindex"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
)

// firstIndexWait is within the second that Kubernetes gives a probe by default.
const firstIndexWait = 500 * time.Millisecond

type health struct {
	Status string `json:"status"`
	*IndexHealth
}

// IndexHealth is the index as the start, or the latest search, left it.
type IndexHealth struct {
	RepoPath string `json:"repo_path"`
	// Index is ready, building or unavailable.
	Index        string          `json:"index"`
	IndexedFiles int             `json:"indexed_files"`
	Chunks       int             `json:"chunks"`
	Cache        repoindex.Usage `json:"cache"`
}

// serveHealth never reads the checkout, takes no turn and refuses nobody, so that a busy server is not taken for dead.
func (s *Server) serveHealth(v *visit) {
	switch {
	case !s.offersInfra():
		fmt.Fprintln(v, "ok")
	case s.mayInspect(v):
		writeJSON(v, http.StatusOK, health{"ok", s.indexHealth()})
	default:
		writeJSON(v, http.StatusOK, health{Status: "ok"})
	}
}

// mayInspect is the gate without its refusals. A secret that is tried here is limited and audited as it is anywhere.
func (s *Server) mayInspect(v *visit) bool {
	if s.site.check(v) != nil {
		return false
	}
	why := s.authenticate(v)
	if why == nil && v.who.method == anonymous {
		return !s.isProtected()
	}
	if why = s.pace(v, why); why != nil {
		v.line.Outcome, v.line.Reason = outcomeRefused, why.reason
	}
	return why == nil
}

func (s *Server) indexHealth() *IndexHealth {
	h := &IndexHealth{RepoPath: s.repoName, Index: "unavailable"}
	select {
	case <-s.firstIndex:
	case <-time.After(firstIndexWait):
		h.Index = "building"
	}
	status := repoindex.Shared().Status()
	if h.IndexedFiles, h.Chunks, h.Cache = status.Files, status.Chunks, status.Usage; status.Loaded {
		h.Index = "ready"
	}
	return h
}

// indexAhead spares the first search its wait, and tells the operator of a checkout that cannot be read.
func (s *Server) indexAhead(ctx context.Context) {
	defer close(s.firstIndex)
	if !s.offersInfra() {
		return
	}
	held, err := s.evidence.lease(nil)
	if err == nil {
		defer held.release()
		_, err = infra.LoadIndex(ctx, held.env)
	}
	if err != nil && ctx.Err() == nil {
		s.Log("Warning: the checkout cannot be indexed: %v", err)
	}
}
