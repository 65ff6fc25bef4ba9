# Scans and embeds, and so sets the pace of writing. More replicas than partitions would stand idle.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unremember-tagger
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: tagger}
  template:
    metadata:
      labels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: tagger}
    spec:
      containers:
        - name: unremember
          image: unremember
          args: [worker, --only, tagger]
          env:
            - name: UNREMEMBER_KAFKA_OPTIONS
              valueFrom: {secretKeyRef: {name: unremember-kafka, key: tagger}}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1536Mi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: unremember-tagger
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: unremember-tagger}
  minReplicas: 1
  maxReplicas: 4
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
