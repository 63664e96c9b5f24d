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

# The login for the broker's secure listener, and the password of its key store. The broker listens only on loopback.
secure_user=benchmark
secure_password=benchmark-password

# make_certificate DIRECTORY: writes keys.p12 with a self-signed certificate for loopback, and sets $secure_authority.
make_certificate() {
  local keytool=("$JAVA_HOME/bin/keytool" -keystore "$1/keys.p12" -storepass "$secure_password" -alias broker)
  mkdir -p "$1"
  secure_authority=$1/authority.pem
  quietly "make a certificate" "${keytool[@]}" -genkeypair -keyalg EC -dname CN=broker -ext san=ip:127.0.0.1
  quietly "export the certificate" "${keytool[@]}" -exportcert -rfc -file "$secure_authority"
}

# start_broker_for_drivers DIRECTORY: works like start_broker, and adds two listeners. The one on $proxied_port is
# advertised as $proxy_port, so that a driver can put a proxy there. The one at $secure_address needs TLS and SCRAM.
start_broker_for_drivers() {
  local port ports=()
  while ((${#ports[@]} < 5)); do
    port=$(free_port)
    [[ " ${ports[*]} " == *" $port "* ]] || ports+=("$port")
  done
  local direct=127.0.0.1:${ports[0]} controller=127.0.0.1:${ports[1]}
  proxied_port=${ports[2]}
  proxy_port=${ports[3]}
  secure_address=127.0.0.1:${ports[4]}
  use_java
  make_certificate "$1"
  start_broker "$1" "${ports[0]}" "controller.quorum.voters=1@$controller" \
    "listeners=PLAINTEXT://$direct,CONTROLLER://$controller,PROXIED://127.0.0.1:$proxied_port,SECURE://$secure_address" \
    "advertised.listeners=PLAINTEXT://$direct,PROXIED://127.0.0.1:$proxy_port,SECURE://$secure_address" \
    listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT,SECURE:SASL_SSL \
    ssl.keystore.type=PKCS12 ssl.keystore.location=keys.p12 "ssl.keystore.password=$secure_password" \
    listener.name.secure.sasl.enabled.mechanisms=SCRAM-SHA-512 \
    "listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;"
}

add_secure_user() {
  quietly "add a SCRAM user" "${kafka_java[@]}" org.apache.kafka.tools.ConfigCommand --bootstrap-server "$brokers" --alter \
    --entity-type users --entity-name "$secure_user" --add-config "SCRAM-SHA-512=[password=$secure_password]"
}

# run_driver PROGRAM ARGUMENT...: runs a benchmark driver. First build the programs and the peers, and call make_scratch
# and start_broker_for_drivers.
run_driver() {
  local wiring=(--brokers "$brokers" --broker-pid "$broker_pid" --directory "$scratch/compare"
    --proxy-port "$proxy_port" --proxied-port "$proxied_port" --secure-address "$secure_address"
    --secure-authority "$secure_authority" --secure-user "$secure_user" --secure-password "$secure_password")
  [[ " $* " != *" --secure "* ]] || add_secure_user
  wire_peer kafka-streams millrace.peer.Yardstick
  wire_peer flink millrace.flink.Yardstick
  "$root/build/bin/$1" "${@:2}" "${wiring[@]}"
}

# run_sql_benchmark ARGUMENT...: runs the benchmark of SQL on files. First build its programs, and call make_scratch.
# run_file_benchmark SCRIPT [OPTION...]
run_file_benchmark() {
  use_python_clients
  "$MILLRACE_TEST_PYTHON/bin/python" -B "$root/bench/sql/$1" --programs "$root/build/bin" --directory "$scratch" "${@:2}"
}
