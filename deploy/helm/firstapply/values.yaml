# Where GitHub and browsers reach the server.
publicUrl: https://firstapply.example.com
githubUrl: https://github.com
# The organisations and users that the App serves. Empty serves every installation.
allowedAccounts: []

# Build deploy/Dockerfile and push it to a registry of yours.
image:
  repository: firstapply
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret that you create. Each of its keys becomes an environment variable.
#   Always:      DATABASE_URL
#   For /setup:  FIRSTAPPLY_SECRET_KEY
#   Or instead:  GITHUB_APP_ID, GITHUB_PRIVATE_KEY, GITHUB_WEBHOOK_SECRET, GITHUB_CLIENT_ID, GITHUB_CLIENT_SECRET
#   Optional:    TF_TOKEN_registry_example_com, for a private module registry
existingSecret: firstapply
# False if the Secret names an App, and so needs no FIRSTAPPLY_SECRET_KEY.
setup: true

replicas: 2
workers: 4
# The memory limit of one analysis. Times the workers, it should leave the server room below resources.limits.memory.
analysisMegabytes: 400
retentionDays: 365
# Each replica has a git cache of its own, which a restart empties.
cacheMegabytes: 4096

resources:
  requests:
    cpu: 250m
    memory: 512Mi
  limits:
    cpu: "2"
    memory: 2Gi

ingress:
  enabled: false
  className: ""
  # Webhooks have up to 25 MB, which is more than some controllers allow by default.
  annotations: {}
  tlsSecret: ""

# Needs the Prometheus operator.
serviceMonitor:
  enabled: false
  labels: {}

extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
