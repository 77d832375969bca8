apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "firstapply.name" . }}
  labels: {{- include "firstapply.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels: {{- include "firstapply.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "firstapply.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # A Service named firstapply would set FIRSTAPPLY_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      imagePullSecrets: {{- toYaml .Values.image.pullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "firstapply.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: firstapply
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          ports:
            - name: http
              containerPort: 3000
          envFrom:
            - secretRef:
                name: {{ .Values.existingSecret | quote }}
          env:
            {{- /* Named one by one, so that a pod does not start without them. */}}
            {{- range list "DATABASE_URL" (ternary "FIRSTAPPLY_SECRET_KEY" "GITHUB_APP_ID" .Values.setup) }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef:
                  name: {{ $.Values.existingSecret | quote }}
                  key: {{ . }}
            {{- end }}
            - name: FIRSTAPPLY_PUBLIC_URL
              value: {{ required "publicUrl must be set" .Values.publicUrl | quote }}
            - name: GITHUB_URL
              value: {{ .Values.githubUrl | quote }}
            - name: FIRSTAPPLY_WORKERS
              value: {{ int .Values.workers | quote }}
            - name: FIRSTAPPLY_RETENTION_DAYS
              value: {{ int .Values.retentionDays | quote }}
            - name: FIRSTAPPLY_CACHE_MB
              value: {{ int .Values.cacheMegabytes | quote }}
            {{- with .Values.analysisMegabytes }}
            - name: FIRSTAPPLY_ANALYSIS_MB
              value: {{ int . | quote }}
            {{- end }}
            {{- with .Values.allowedAccounts }}
            - name: FIRSTAPPLY_ALLOWED_ACCOUNTS
              value: {{ join "," . | quote }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          # Migrations run before it listens.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 6
          # It goes on answering while the Service stops sending it requests.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /var/lib/firstapply}
            - {name: tmp, mountPath: /tmp}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        # Checkouts in use are not evicted, so the cache can pass its limit for a while.
        - name: data
          emptyDir:
            sizeLimit: {{ add (int .Values.cacheMegabytes) (mul (int .Values.workers) 512) }}Mi
        - name: tmp
          emptyDir: {}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
