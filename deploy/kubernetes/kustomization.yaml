# Unremember against a Kafka and a Postgres of your own. docs/operations.md lists the three Secrets that it needs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: unremember

images:
  - {name: unremember, newName: registry.example.com/unremember, newTag: 0.1.0}

configMapGenerator:
  - name: unremember
    literals:
      - UNREMEMBER_KAFKA=kafka.example.com:9093
      - UNREMEMBER_VAULT=s3://example-bucket/unremember
      - UNREMEMBER_PARTITIONS=4
      - UNREMEMBER_PROBE_PORT=8080
      - UNREMEMBER_BACKUP_EVERY=86400
      - UNREMEMBER_PROVIDER_ERASURE_DAYS=30

resources: [init.yaml, gateway.yaml, tagger.yaml, gate.yaml, janitor.yaml, admin.yaml]

patches:
  - {path: pod.patch.yaml, target: {kind: Deployment|Job}}
  - {path: probes.patch.yaml, target: {kind: Deployment, name: unremember-(gateway|tagger|gate|janitor)}}
