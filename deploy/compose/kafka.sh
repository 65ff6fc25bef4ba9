#!/bin/sh
# Starts one Kafka node with a password for each role. The image's own script cannot give a listener its users.
set -eu
PATH=$PATH:/opt/kafka/bin
file=$(mktemp)
login="org.apache.kafka.common.security.plain.PlainLoginModule required username=\"admin\" \
password=\"$ADMIN_PASSWORD\" user_admin=\"$ADMIN_PASSWORD\""
cat /etc/unremember/kafka.properties - >"$file" <<END
listener.name.controller.plain.sasl.jaas.config=$login;
listener.name.client.plain.sasl.jaas.config=$login user_tagger="$TAGGER_PASSWORD" user_gate="$GATE_PASSWORD" \
user_janitor="$JANITOR_PASSWORD" user_gateway="$GATEWAY_PASSWORD";
END
if [ ! -e /var/lib/kafka/data/meta.properties ]; then
    kafka-storage.sh format --config "$file" --cluster-id="$(kafka-storage.sh random-uuid)"
fi
exec kafka-server-start.sh "$file"
