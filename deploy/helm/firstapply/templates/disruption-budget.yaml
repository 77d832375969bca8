{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "firstapply.name" . }}
  labels: {{- include "firstapply.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "firstapply.selector" . | nindent 6 }}
{{- end }}
