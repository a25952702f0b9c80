# Splits the daemon's jobs over four pods. The CronJob starts an Indexed Job, whose pods each run one shard. It needs
# Kubernetes 1.29 or later. Set the image to your build of deploy/Dockerfile, and add the token:
#   kubectl create secret generic hlx-tokens --from-literal=AZDO_TOKEN=...
# To run it at once:
#   kubectl create job hlx-now --from=cronjob/hlx-shards
apiVersion: v1
kind: ConfigMap
metadata:
  name: hlx-shards
data:
  hlx.yaml: |
    logFormat: json
    jobs:
      - &pipeline
        name: runtime
        query: { org: dnceng-public, project: public, definitionName: runtime, last: 24h }
        export: /var/lib/hlx/runtime
        # The CronJob starts the runs. This tells `hlx daemon status` how often to expect one.
        schedule: "*/30 * * * *"
        policy: { maxBuilds: 200 }
        retention: { count: 24, bytes: 10GiB }
        timeout: 20m
      - <<: *pipeline
        name: aspnetcore
        query: { org: dnceng-public, project: public, definitionName: aspnetcore-ci, last: 24h }
        export: /var/lib/hlx/aspnetcore
      - <<: *pipeline
        name: sdk
        query: { org: dnceng-public, project: public, definitionName: dotnet-sdk-public-ci, last: 24h }
        export: /var/lib/hlx/sdk
      - <<: *pipeline
        name: roslyn
        query: { org: dnceng-public, project: public, definitionName: roslyn-CI, last: 24h }
        export: /var/lib/hlx/roslyn
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hlx-shards
spec:
  # The pods may be on several nodes. The file system must support flock.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 60Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: hlx-shards
spec:
  schedule: "*/30 * * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      # Keep these two equal to the number after the slash in --shard. With fewer completions, some jobs never run.
      completions: 4
      parallelism: 4
      # A shard that fails or has gaps fails the Job, but only when the others have ended. The next tick is the retry.
      backoffLimitPerIndex: 0
      activeDeadlineSeconds: 1740
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            fsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: hlx
              image: hlx
              imagePullPolicy: IfNotPresent
              args: [daemon, --once, --config, /etc/hlx/hlx.yaml, --shard, $(JOB_COMPLETION_INDEX)/4]
              env:
                # Kubernetes would add this last, too late for the variables below.
                - name: JOB_COMPLETION_INDEX
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
                # Each shard has its own history and cache, so that no two nodes map one database.
                - { name: HOME, value: /var/lib/hlx/shard-$(JOB_COMPLETION_INDEX) }
                - { name: XDG_CACHE_HOME, value: $(HOME)/cache }
              envFrom:
                - secretRef:
                    name: hlx-tokens
                    optional: true
              resources:
                requests:
                  cpu: 250m
                  memory: 256Mi
                limits:
                  memory: 1Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - { name: config, mountPath: /etc/hlx, readOnly: true }
                - { name: data, mountPath: /var/lib/hlx }
                - { name: tmp, mountPath: /tmp }
          volumes:
            - name: config
              configMap:
                name: hlx-shards
            - name: data
              persistentVolumeClaim:
                claimName: hlx-shards
            - name: tmp
              emptyDir: {}
