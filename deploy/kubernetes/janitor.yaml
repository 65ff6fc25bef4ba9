# Ticks, mirrors, scrubs and backs up. A second replica would wait as a standby.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unremember-janitor
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: janitor}
  template:
    metadata:
      labels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: janitor}
    spec:
      containers:
        - name: unremember
          image: unremember
          args: [worker, --only, janitor]
          env:
            - name: UNREMEMBER_KAFKA_OPTIONS
              valueFrom: {secretKeyRef: {name: unremember-kafka, key: janitor}}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
