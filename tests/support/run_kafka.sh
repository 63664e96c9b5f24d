#!/usr/bin/env bash
# Becomes one of Kafka's programs, so that a test can signal it:
#   run_kafka.sh broker DIRECTORY PORT CONTROLLER_PORT [NAME=VALUE...]
#   run_kafka.sh node DIRECTORY ID PORT CONTROLLER_PORT [NAME=VALUE...]
#   run_kafka.sh tool|cluster-tool CLASS [ARGUMENT...]
#   run_kafka.sh keytool ARGUMENT...
# shellcheck source=../../scripts/lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/all.sh"

if [[ $1 == tool || $1 == keytool ]]; then use_kafka; else use_restartable_kafka; fi
case $1 in
  broker)
    prepare_broker "${@:2}"
    exec "${broker_command[@]}"
    ;;
  node)
    prepare_node "${@:2}"
    exec "${broker_command[@]}"
    ;;
  cluster-tool)
    use_class_archive
    exec "${kafka_java[@]}" "${@:2}"
    ;;
  tool) exec "${kafka_java[@]}" "${@:2}" ;;
  keytool) exec "$JAVA_HOME/bin/keytool" "${@:2}" ;;
  *) fail "run_kafka.sh does not know '$1'." ;;
esac
