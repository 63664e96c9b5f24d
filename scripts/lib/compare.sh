# The comparison with Kafka Streams. Needs java.sh and kafka.sh.

peer=$root/bench/peers/kafka-streams

# Compiles it, with warnings as errors. Jars of an earlier pom.xml must not linger.
build_peer() {
  use_java
  note "Building the Kafka Streams peer ..."
  rm -rf "$peer/target/dependency"
  quietly "build $peer" maven --file "$peer/pom.xml" compile dependency:copy-dependencies
}

# run_comparison OPTION...: needs the programs and the peer built, a scratch directory and a broker.
run_comparison() {
  local word wiring=(--brokers "$brokers" --broker-pid "$broker_pid" --directory "$scratch/compare")
  for word in "$JAVA_HOME/bin/java" "@$peer/jvm.options" "-Djava.io.tmpdir=$scratch" \
    -cp "$peer/target/classes:$peer/target/dependency/*" millrace.peer.Yardstick; do
    wiring+=("--peer-command=$word")
  done
  "$root/build/bin/compare" "${wiring[@]}" "$@"
}
