# The whole system on one host. There are no default passwords:
#
#   deploy/compose/make-env.sh
#   docker compose up --detach --wait
#   docker compose run --rm admin init --show-token
#
# Only the gateway is published, on 127.0.0.1. docs/operations.md has the rest.
name: unremember

x-process: &process
  image: unremember:local
  pull_policy: never
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 15s
  logging: &logging
    driver: local
  depends_on:
    init: {condition: service_completed_successfully}
  volumes:
    - keys:/var/lib/unremember/keys:ro
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
    interval: 10s
    timeout: 8s
    start_period: 120s

x-settings: &settings
  UNREMEMBER_KAFKA: kafka:9092
  UNREMEMBER_POSTGRES: postgresql://unremember:${POSTGRES_APP_PASSWORD:?run deploy/compose/make-env.sh}@postgres:5432/unremember
  UNREMEMBER_PROBE_PORT: "8080"
  UNREMEMBER_SCRUB_EVERY: ${UNREMEMBER_SCRUB_EVERY:-}
  UNREMEMBER_BACKUP_EVERY: ${UNREMEMBER_BACKUP_EVERY:-}

services:
  kafka:
    image: apache/kafka:4.3.2
    command: [sh, /etc/unremember/kafka.sh]
    restart: unless-stopped
    stop_grace_period: 60s
    logging: *logging
    environment:
      ADMIN_PASSWORD: ${KAFKA_ADMIN_PASSWORD:?run deploy/compose/make-env.sh}
      TAGGER_PASSWORD: ${KAFKA_TAGGER_PASSWORD:?run deploy/compose/make-env.sh}
      GATE_PASSWORD: ${KAFKA_GATE_PASSWORD:?run deploy/compose/make-env.sh}
      JANITOR_PASSWORD: ${KAFKA_JANITOR_PASSWORD:?run deploy/compose/make-env.sh}
      GATEWAY_PASSWORD: ${KAFKA_GATEWAY_PASSWORD:?run deploy/compose/make-env.sh}
    volumes:
      - kafka:/var/lib/kafka/data
      - ./deploy/compose:/etc/unremember:ro
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/kafka/9092"]
      interval: 5s
      start_period: 120s

  postgres:
    image: pgvector/pgvector:0.8.1-pg18
    command:
      - postgres
      # A recycled WAL file keeps erased text, and a logged error can quote it.
      - --wal_recycle=off
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --log_parameter_max_length=0
      - --shared_buffers=256MB
      - --max_locks_per_transaction=256
    restart: unless-stopped
    shm_size: 256mb
    logging: *logging
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_ADMIN_PASSWORD:?run deploy/compose/make-env.sh}
      APP_PASSWORD: ${POSTGRES_APP_PASSWORD:?run deploy/compose/make-env.sh}
    volumes:
      - postgres:/var/lib/postgresql
      - ./deploy/postgres-role.sql:/docker-entrypoint-initdb.d/role.sql:ro
    healthcheck:
      # Over TCP, which the server that runs the first scripts does not listen on.
      test: [CMD, pg_isready, --dbname, "postgresql://postgres:5432/postgres"]
      interval: 5s
      start_period: 120s

  init: &operator
    <<: *process
    build: {context: ., dockerfile: deploy/Dockerfile}
    command: [init, --grant]
    restart: "no"
    healthcheck: {disable: true}
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}
    environment:
      <<: *settings
      UNREMEMBER_URL: http://gateway:8080
      UNREMEMBER_KAFKA_FILES: /var/lib/kafka/data
      UNREMEMBER_KAFKA_OPTIONS: >-
        {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN",
        "sasl.username": "admin", "sasl.password": "${KAFKA_ADMIN_PASSWORD:?run deploy/compose/make-env.sh}"}
    volumes:
      - keys:/var/lib/unremember/keys
      - vault:/var/lib/unremember/vault
      - kafka:/var/lib/kafka/data:ro

  # An operator's commands: docker compose run --rm admin doctor
  admin:
    <<: *operator
    command: [doctor]
    profiles: [admin]

  tagger:
    <<: *process
    command: [worker, --only, tagger]
    environment:
      <<: *settings
      UNREMEMBER_KAFKA_OPTIONS: >-
        {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN",
        "sasl.username": "tagger", "sasl.password": "${KAFKA_TAGGER_PASSWORD:?run deploy/compose/make-env.sh}"}

  gate:
    <<: *process
    command: [worker, --only, gate]
    environment:
      <<: *settings
      UNREMEMBER_KAFKA_OPTIONS: >-
        {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN",
        "sasl.username": "gate", "sasl.password": "${KAFKA_GATE_PASSWORD:?run deploy/compose/make-env.sh}"}

  janitor:
    <<: *process
    command: [worker, --only, janitor]
    environment:
      <<: *settings
      UNREMEMBER_KAFKA_FILES: /var/lib/kafka/data
      UNREMEMBER_KAFKA_OPTIONS: >-
        {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN",
        "sasl.username": "janitor", "sasl.password": "${KAFKA_JANITOR_PASSWORD:?run deploy/compose/make-env.sh}"}
    volumes:
      - keys:/var/lib/unremember/keys:ro
      - vault:/var/lib/unremember/vault
      - kafka:/var/lib/kafka/data:ro # So that a scrub can check the broker's files.

  gateway:
    <<: *process
    command: [serve]
    ports: ["127.0.0.1:${UNREMEMBER_PORT:-8080}:8080"]
    environment:
      <<: *settings
      UNREMEMBER_KAFKA_OPTIONS: >-
        {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN",
        "sasl.username": "gateway", "sasl.password": "${KAFKA_GATEWAY_PASSWORD:?run deploy/compose/make-env.sh}"}
    volumes:
      - keys:/var/lib/unremember/keys:ro
      - vault:/var/lib/unremember/vault:ro # For archived copies, and to watch the disk that holds the volumes.

volumes:
  keys:
  vault:
  kafka:
  postgres:
