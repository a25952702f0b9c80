# Collects a failed build from a job of its own, and publishes the snapshot as an artifact.
# Copy the CollectEvidence job into your pipeline, and list your jobs in its dependsOn.
jobs:
  - job: Build
    pool:
      vmImage: ubuntu-latest
    steps:
      - script: make test

  - job: CollectEvidence
    dependsOn: [Build]
    condition: failed()
    pool:
      vmImage: ubuntu-latest
    steps:
      - checkout: none

      # Pin a release here, or put a prebuilt binary on the agent.
      - bash: |
          set -eu
          GOBIN="$AGENT_TEMPDIRECTORY/bin" go install github.com/hlx/hlx/cmd/hlx@latest
          echo "##vso[task.prependpath]$AGENT_TEMPDIRECTORY/bin"
        displayName: Install hlx

      # The baseline is the earlier builds by which triage tells a new failure from an inherited or flaky one.
      - bash: |
          hlx collect azdo-build "${SYSTEM_COLLECTIONURI}${SYSTEM_TEAMPROJECTID}/_build/results?buildId=${BUILD_BUILDID}" \
            --baseline 10 --export "$AGENT_TEMPDIRECTORY/hlx-snapshot" --timeout 10m
          status=$?
          # Exit 2 is a valid snapshot whose manifest declares gaps.
          if [ "$status" -eq 2 ]; then
            echo "##vso[task.logissue type=warning]The snapshot has gaps; hlx snapshot info lists them."
            exit 0
          fi
          exit "$status"
        displayName: Collect evidence
        env:
          # A script sees the job's token only if it is mapped.
          SYSTEM_ACCESSTOKEN: $(System.AccessToken)

      - publish: $(Agent.TempDirectory)/hlx-snapshot
        artifact: hlx-snapshot-$(System.StageAttempt)-$(System.JobAttempt)
        displayName: Publish the snapshot
