# Creates the topics, the ACLs and the operator's credential. The others restart until it has run.
apiVersion: batch/v1
kind: Job
metadata:
  name: unremember-init
spec:
  ttlSecondsAfterFinished: 300 # A Job cannot be changed, so it has to be gone before the next release is applied.
  template:
    metadata:
      labels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: init}
    spec:
      restartPolicy: OnFailure
      containers:
        - name: unremember
          image: unremember
          args: [init, --grant]
          env:
            - name: UNREMEMBER_KAFKA_OPTIONS
              valueFrom: {secretKeyRef: {name: unremember-kafka, key: admin}}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
