#!/usr/bin/env bash
# A peer's side of the differential tests. PEER is kafka-streams or flink:
#   peer.sh build PEER
#   peer.sh answer PEER DIRECTORY <TRIALS
# shellcheck source=../../scripts/lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/all.sh"

case $1 in
  build) build_peer "$2" ;;
  answer)
    use_java
    # The run is too short to benefit from the optimizing compiler.
    exec "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xmx1g \
      --add-opens=java.base/java.util=ALL-UNNAMED -Dorg.slf4j.simpleLogger.defaultLogLevel=error "-Djava.io.tmpdir=$3" \
      -cp "$peers/$2/target/classes:$peers/$2/target/dependency/*" millrace.differential.Main "$3"
    ;;
  *) fail "peer.sh does not know '$1'." ;;
esac
