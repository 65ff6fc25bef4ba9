# Decides everything. Each partition has one gate at a time, and the others take over when it goes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unremember-gate
spec:
  replicas: 2
  # Gates of two releases would each rebuild the read model in their own layout.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: gate}
  template:
    metadata:
      labels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: gate}
    spec:
      containers:
        - name: unremember
          image: unremember
          args: [worker, --only, gate]
          env:
            - name: UNREMEMBER_KAFKA_OPTIONS
              valueFrom: {secretKeyRef: {name: unremember-kafka, key: gate}}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
