#!/usr/bin/env bash
# Kafka Streams' side of the differential test:
#   kafka_streams.sh build
#   kafka_streams.sh answer DIRECTORY <TRIALS
# shellcheck source=../../scripts/lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/all.sh"

case $1 in
  build) build_peer kafka-streams ;;
  answer)
    use_java
    # The run is too short to benefit from the optimizing compiler.
    exec "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xmx256m \
      -Dorg.slf4j.simpleLogger.defaultLogLevel=error "-Djava.io.tmpdir=$2" \
      -cp "$peers/kafka-streams/target/classes:$peers/kafka-streams/target/dependency/*" millrace.differential.Main "$2"
    ;;
  *) fail "kafka_streams.sh does not know '$1'." ;;
esac
