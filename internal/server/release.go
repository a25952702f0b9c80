package server

import (
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/mod/semver"
)

// release is a version as package semver takes it. An invalid one is below every other.
type release string

func releaseOf(version string) string {
	return "v" + strings.TrimPrefix(strings.TrimSpace(version), "v")
}

func parseMinimum(version string) (release, error) {
	minimum := semver.Canonical(releaseOf(version))
	if version != "" && minimum == "" {
		return "", fmt.Errorf("--min-client-version %.40q is not a version, such as 1.4.0", version)
	}
	return release(minimum), nil
}

// check refuses an hlx older than r. Other programs have version numbers of their own, and pass.
func (r release) check(userAgent string) *refusal {
	product, _, _ := strings.Cut(userAgent, " ")
	if version, isHlx := strings.CutPrefix(product, "hlx/"); isHlx && semver.Compare(releaseOf(version), string(r)) < 0 {
		return refusalf(http.StatusUpgradeRequired, "client_version", "This server needs hlx %s or later; upgrade hlx.", r[1:])
	}
	return nil
}
