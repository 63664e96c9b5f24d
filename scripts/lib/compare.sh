# Runs the benchmarks that need a broker, and their peers: the same jobs in Kafka Streams and Flink. Needs java.sh and
# kafka.sh.

peers=$root/bench/peers

# build_peer NAME: compiles the peer, with warnings as errors. The jars are copied afresh, so that none is left from an
# earlier pom.xml.
build_peer() {
  use_java
  note "Building the $1 peer ..."
  rm -rf "$peers/$1/target/dependency"
  quietly "build $peers/$1" maven --file "$peers/$1/pom.xml" compile dependency:copy-dependencies
}

# wire_peer NAME CLASS: adds the driver's options that say how to start the peer to $wiring.
wire_peer() {
  local word
  for word in "$JAVA_HOME/bin/java" "@$peers/jvm.options" "@$peers/$1/jvm.options" "-Djava.io.tmpdir=$scratch" \
    -cp "$peers/$1/target/classes:$peers/$1/target/dependency/*" "$2"; do
    wiring+=("--$1-command=$word")
  done
}

# start_broker_for_drivers DIRECTORY: works like start_broker, and adds a second listener on $proxied_port. The broker
# advertises that listener as $proxy_port, so that a driver can put a proxy there.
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

# run_driver PROGRAM ARGUMENT...: runs a benchmark driver. First build the programs and the peers, and call make_scratch
# and start_broker_for_drivers.
run_driver() {
  local wiring=(--brokers "$brokers" --broker-pid "$broker_pid" --directory "$scratch/compare"
    --proxy-port "$proxy_port" --proxied-port "$proxied_port")
  wire_peer kafka-streams millrace.peer.Yardstick
  wire_peer flink millrace.flink.Yardstick
  "$root/build/bin/$1" "${@:2}" "${wiring[@]}"
}
