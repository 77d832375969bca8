{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "firstapply.name" . }}
  labels:
    {{- include "firstapply.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels: {{- include "firstapply.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
{{- end }}
