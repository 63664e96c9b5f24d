# Create a secret named page-views first. Its `token` is one random word, which HTTP requests must present.
apiVersion: v1
kind: Service
metadata:
  name: page-views
spec:
  clusterIP: None
  selector: {app: page-views}
  ports: [{name: http, port: 8080}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: page-views
spec:
  serviceName: page-views
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: page-views}
  template:
    metadata:
      labels: {app: page-views}
    spec:
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: worker
          image: page-views:1.0.0
          args:
            - run
            - --brokers=kafka:9092
            - --app-id=page-views
            - --instance-id=$(POD_NAME)
            - --state-dir=/var/lib/page-views
            - --memory=512MiB
            - --http=0.0.0.0:8080
            - --advertise=$(POD_IP):8080
            - --http-token-file=/run/secrets/page-views/token
            - --log-format=json
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
          ports: [{name: http, containerPort: 8080}]
          livenessProbe: {httpGet: {path: /healthz, port: http}, initialDelaySeconds: 10}
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          resources:
            requests: {cpu: "1", memory: 800Mi}
            limits: {memory: 800Mi}
          volumeMounts:
            - {name: state, mountPath: /var/lib/page-views}
            - {name: token, mountPath: /run/secrets/page-views, readOnly: true}
      volumes:
        - {name: token, secret: {secretName: page-views}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
