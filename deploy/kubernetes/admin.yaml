# A place for an operator's commands. It has Kafka's admin principal, so scale it to 1 only while you need it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unremember-admin
spec:
  replicas: 0
  selector:
    matchLabels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: admin}
  template:
    metadata:
      labels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: admin}
    spec:
      containers:
        - name: unremember
          image: unremember
          command: [sleep, infinity]
          env:
            - name: UNREMEMBER_KAFKA_OPTIONS
              valueFrom: {secretKeyRef: {name: unremember-kafka, key: admin}}
            - {name: UNREMEMBER_URL, value: "http://unremember-gateway"}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
