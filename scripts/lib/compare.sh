# The benchmarks that run on a broker, beside Kafka Streams. Needs java.sh and kafka.sh.

peer=$root/bench/peers/kafka-streams

# Compiles it, with warnings as errors. Jars of an earlier pom.xml must not linger.
build_peer() {
  use_java
  note "Building the Kafka Streams peer ..."
  rm -rf "$peer/target/dependency"
  quietly "build $peer" maven --file "$peer/pom.xml" compile dependency:copy-dependencies
}

# run_driver PROGRAM ARGUMENT...: needs the programs and the peer built, a scratch directory and a broker.
run_driver() {
  local word wiring=(--brokers "$brokers" --broker-pid "$broker_pid" --directory "$scratch/compare")
  for word in "$JAVA_HOME/bin/java" "@$peer/jvm.options" "-Djava.io.tmpdir=$scratch" \
    -cp "$peer/target/classes:$peer/target/dependency/*" millrace.peer.Yardstick; do
    wiring+=("--peer-command=$word")
  done
  "$root/build/bin/$1" "${@:2}" "${wiring[@]}"
}
