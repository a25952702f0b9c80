# Collects each failed run of the CI workflow once it has ended, and keeps the snapshot as an artifact.
name: Collect evidence

on:
  workflow_run:
    workflows: [CI]
    types: [completed]

permissions:
  actions: read
  checks: read
  # Add "contents: read" for the commits since the last green run. The snapshot then holds their patches.

jobs:
  collect:
    if: contains(fromJSON('["failure", "timed_out"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false

      # Pin a release here.
      - run: go install github.com/hlx/hlx/cmd/hlx@latest

      - name: Collect
        env:
          GITHUB_TOKEN: ${{ github.token }}
          RUN_URL: ${{ github.event.workflow_run.html_url }}
        # Exit 2 is a valid snapshot whose manifest declares gaps.
        # The baseline is the earlier runs by which triage tells a new failure from an inherited or flaky one.
        run: hlx collect github-run "$RUN_URL" --baseline 10 --export snapshot --timeout 10m || [ $? -eq 2 ]

      - uses: actions/upload-artifact@v4
        with:
          name: hlx-snapshot-${{ github.event.workflow_run.id }}-${{ github.event.workflow_run.run_attempt }}
          path: snapshot
