# The HTTP API and the dashboard. Any number can run. Put an Ingress with TLS in front of the Service.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unremember-gateway
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: gateway}
    spec:
      containers:
        - name: unremember
          image: unremember
          args: [serve]
          env:
            - name: UNREMEMBER_KAFKA_OPTIONS
              valueFrom: {secretKeyRef: {name: unremember-kafka, key: gateway}}
          lifecycle:
            preStop: {sleep: {seconds: 5}} # Until the Service has stopped sending calls here.
          resources:
            requests: {cpu: 500m, memory: 768Mi}
            limits: {memory: 1536Mi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: unremember-gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: unremember-gateway}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
---
apiVersion: v1
kind: Service
metadata:
  name: unremember-gateway
spec:
  selector: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: gateway}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: unremember-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: unremember, app.kubernetes.io/component: gateway}
