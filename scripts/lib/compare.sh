# The benchmarks that run on a broker, beside Kafka Streams and Flink. Needs java.sh and kafka.sh.

peers=$root/bench/peers

# build_peer NAME: compiles it, with warnings as errors. Jars of an earlier pom.xml must not linger.
build_peer() {
  use_java
  note "Building the $1 peer ..."
  rm -rf "$peers/$1/target/dependency"
  quietly "build $peers/$1" maven --file "$peers/$1/pom.xml" compile dependency:copy-dependencies
}

# wire_peer NAME CLASS: adds the command that starts it to $wiring.
wire_peer() {
  local word
  for word in "$JAVA_HOME/bin/java" "@$peers/jvm.options" "@$peers/$1/jvm.options" "-Djava.io.tmpdir=$scratch" \
    -cp "$peers/$1/target/classes:$peers/$1/target/dependency/*" "$2"; do
    wiring+=("--$1-command=$word")
  done
}

# run_driver PROGRAM ARGUMENT...: needs the programs and the peers built, a scratch directory and a broker.
run_driver() {
  local wiring=(--brokers "$brokers" --broker-pid "$broker_pid" --directory "$scratch/compare")
  wire_peer kafka-streams millrace.peer.Yardstick
  wire_peer flink millrace.flink.Yardstick
  "$root/build/bin/$1" "${@:2}" "${wiring[@]}"
}
