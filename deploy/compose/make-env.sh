#!/bin/sh
# Writes random passwords for docker-compose.yml to .env in the current folder. An existing file is left alone.
set -eu
if [ -e .env ]; then
    echo ".env exists already, and was left as it is." >&2
    exit 1
fi
umask 077
for name in POSTGRES_ADMIN POSTGRES_APP KAFKA_ADMIN KAFKA_TAGGER KAFKA_GATE KAFKA_JANITOR KAFKA_GATEWAY; do
    echo "${name}_PASSWORD=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done >.env
echo "Wrote .env. Next: docker compose up --detach --wait"
