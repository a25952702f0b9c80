VERSION ?= $(shell git describe --tags --always 2>/dev/null || echo 0.0.0-dev)
# Go pads each function to 32 bytes on amd64, and urfave/cli links a Markdown renderer for manual pages, which hlx does not make.
LDFLAGS := -s -w -funcalign=16 -X github.com/hlx/hlx/internal/config/version.stamped=$(VERSION)
BUILD := CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs -ldflags "$(LDFLAGS)"
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: build test race missing-programs lint docs bench dist clean

build:
	$(BUILD) -o bin/hlx ./cmd/hlx

# FULL=1 adds the long forms of tests, and those that start a cluster, a browser, a registry or Gitea.
# Without cgo the tests run a static binary, as a release is, which also links and starts sooner.
# GOGC reaches the tests' own processes, and not the binary that they launch.
test:
	CGO_ENABLED=0 GOGC=300 go test -timeout 40m $(if $(FULL),,-short) $(TESTFLAGS) ./...
	@missing=$$($(MAKE) -s missing-programs); [ -z "$(FULL)" ] || [ -z "$$missing" ] || echo "Skipped the tests that need:" $$missing

# What shares memory between goroutines, and the binary at its most concurrent.
RACE_PACKAGES := ./collector/... ./providers/live ./internal/storage/cache ./internal/storage/store ./internal/server ./internal/ci/search ./internal/ci/history
RACE_E2E := ^Test(CollectSet|CollectRun|CollectBytes|DaemonResumesItsFrozenSet|SharedCacheServes.*|ServeKeeps.*|ServeFollows.*|Search.*)$$
race:
	CGO_ENABLED=1 go test -race -short $(RACE_PACKAGES)
	CGO_ENABLED=1 HLX_TEST_RACE=1 go test -short -run '$(RACE_E2E)' ./e2e

missing-programs:
	@for program in chromium docker-registry helm kubectl tofu etcd kube-apiserver gitea; do \
		command -v $$program >/dev/null || echo $$program; \
	done

lint:
	go vet ./...
	golangci-lint run --timeout 20m

# Rewrites the generated references, schemas and golden files.
docs:
	HLX_UPDATE=1 go test -count=1 -run Generated ./...

# ROW is a regular expression, as in ROW=^BenchmarkSearch or ROW=TenTimes/Open. ROUNDS overrides the number of runs,
# and HLX_BENCH_BUILDS the 5,000 builds of ROW=Release.
bench:
	HLX_BENCH_ROUNDS=$(ROUNDS) go test -p 1 -run '^$$' -bench '$(or $(ROW),.)' -benchtime 1x -timeout 120m ./internal/testkit/bench ./e2e

# One archive for each platform and their checksums. The same source, VERSION and Go release give the same bytes.
DIST ?= dist
dist:
	@set -e; mkdir -p "$(DIST)"; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; folder="$$stage/hlx-$(VERSION)-$$os-$$arch"; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -buildvcs=false -o "$$folder/" ./cmd/hlx; \
		cp -R LICENSE README.md CHANGELOG.md docs "$$folder/"; \
	done; \
	GOOS= GOARCH= go run ./internal/testkit/release "$(DIST)/hlx-$(VERSION).sha256" "$$stage"/*

clean:
	rm -rf bin dist
