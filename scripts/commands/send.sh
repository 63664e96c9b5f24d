# Writes each line of standard input to a topic, with Kafka's own console producer.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

(($# >= 1)) || fail "send needs a topic. Usage: ./run send TOPIC [BROKERS [--keyed]]"
keyed=()
case ${3:-} in
  --keyed) keyed=(--reader-property parse.key=true --reader-property null.marker=null) ;;
  ?*) fail "send does not know '$3'. Usage: ./run send TOPIC [BROKERS [--keyed]]" ;;
esac
use_kafka
exec "${kafka_java[@]}" org.apache.kafka.tools.ConsoleProducer --topic "$1" --bootstrap-server "${2:-127.0.0.1:9092}" \
  --sync --command-property linger.ms=0 "${keyed[@]}"
