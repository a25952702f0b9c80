# Runs `hlx daemon --once` in Kubernetes. Set the image to your build of deploy/Dockerfile, and add the token:
#   kubectl create secret generic hlx-tokens --from-literal=AZDO_TOKEN=...
apiVersion: v1
kind: ConfigMap
metadata:
  name: hlx
data:
  hlx.yaml: |
    logFormat: json
    # On the volume, so that the next pod continues a run that was cut short.
    cacheDir: /var/lib/hlx/cache
    jobs:
      - name: runtime-daily
        # The CronJob starts the runs. This tells `hlx daemon status` how often to expect one.
        schedule: "*/30 * * * *"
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
          bytes: 10GiB
        timeout: 20m
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hlx
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 20Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: hlx
spec:
  schedule: "*/30 * * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # Exit 2, a snapshot with declared gaps, fails the Job too. The next tick is the retry.
      backoffLimit: 0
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
              args: [daemon, --once, --config, /etc/hlx/hlx.yaml]
              env:
                # History is kept under the home folder, so that is on the volume.
                - { name: HOME, value: /var/lib/hlx }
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
                name: hlx
            - name: data
              persistentVolumeClaim:
                claimName: hlx
            - name: tmp
              emptyDir: {}
