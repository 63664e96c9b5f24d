# Prints a topic's committed records, from its start and as they come, with Kafka's own console consumer.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

(($# == 1 || $# == 2)) || fail "tail needs a topic. Usage: ./run tail TOPIC [BROKERS]"
use_kafka
exec "${kafka_java[@]}" org.apache.kafka.tools.consumer.ConsoleConsumer --topic "$1" \
  --bootstrap-server "${2:-127.0.0.1:9092}" --isolation-level read_committed --from-beginning \
  --group "tail-$$-$RANDOM" --command-property group.protocol=consumer --command-property auto.commit.interval.ms=100
