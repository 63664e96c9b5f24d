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

# start_broker_for_drivers DIRECTORY: as start_broker, with a second listener on $proxied_port. The broker sends that
# listener's clients to $proxy_port, where a driver can put a proxy.
start_broker_for_drivers() {
  local port ports=()
  while ((${#ports[@]} < 4)); do
    port=$(free_port)
    [[ " ${ports[*]} " == *" $port "* ]] || ports+=("$port")
  done
  local direct=127.0.0.1:${ports[0]} controller=127.0.0.1:${ports[1]}
  proxied_port=${ports[2]}
  proxy_port=${ports[3]}
  start_broker "$1" "${ports[0]}" "controller.quorum.voters=1@$controller" \
    "listeners=PLAINTEXT://$direct,CONTROLLER://$controller,PROXIED://127.0.0.1:$proxied_port" \
    "advertised.listeners=PLAINTEXT://$direct,PROXIED://127.0.0.1:$proxy_port" \
    listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT
}

# run_driver PROGRAM ARGUMENT...: needs the programs and the peers built, a scratch directory and that broker.
run_driver() {
  local wiring=(--brokers "$brokers" --broker-pid "$broker_pid" --directory "$scratch/compare"
    --proxy-port "$proxy_port" --proxied-port "$proxied_port")
  wire_peer kafka-streams millrace.peer.Yardstick
  wire_peer flink millrace.flink.Yardstick
  "$root/build/bin/$1" "${@:2}" "${wiring[@]}"
}
