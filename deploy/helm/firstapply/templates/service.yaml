apiVersion: v1
kind: Service
metadata:
  name: {{ include "firstapply.name" . }}
  labels: {{- include "firstapply.labels" . | nindent 4 }}
spec:
  selector: {{- include "firstapply.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 80
      targetPort: http
