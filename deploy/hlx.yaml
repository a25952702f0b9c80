# Jobs for `hlx daemon --config hlx.yaml`. docs/daemon.md describes every key.
# Credentials come from the environment, never from this file.
listen: 127.0.0.1:9464
logFormat: json
cacheDir: /var/cache/hlx

jobs:
  # Replay it with HLX_EVAL_SNAPSHOT=/var/lib/hlx/runtime-daily/latest.
  - name: runtime-daily
    schedule: "*/15 * * * *"
    query:
      org: dnceng-public
      project: public
      definitionName: runtime
      # No result: verdicts need the runs that passed too.
      last: 24h
    policy:
      maxBuilds: 200
    export: /var/lib/hlx/runtime-daily
    retention:
      count: 24
      bytes: 20GiB

  - name: main-weekly
    schedule: "30 2 * * mon-fri"
    timeZone: America/Los_Angeles
    query:
      org: dnceng-public
      project: public
      definitionName: runtime
      branch: main
      last: 7d
    policy:
      maxBuilds: 200
      downloadHelixFiles: "*.xml"
      maxTotalBytes: 500MB
    export: /var/lib/hlx/main-weekly
    retention:
      age: 30d
    timeout: 3h
