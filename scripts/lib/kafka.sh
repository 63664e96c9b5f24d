# A throw-away Apache Kafka broker on loopback. Needs java.sh.

# fetch_kafka DIRECTORY
fetch_kafka() {
  note "Installing Apache Kafka into $1 (once) ..."
  quietly "fetch Apache Kafka" maven --file "$root/scripts/kafka/pom.xml" dependency:copy-dependencies \
    "-DoutputDirectory=$1"
}

# Sets $kafka_java to a command that runs one of Kafka's classes.
use_kafka() {
  local jars
  use_java
  jars=$cache/kafka-$(digest <"$root/scripts/kafka/pom.xml")
  install_once "$jars" fetch_kafka "$jars"
  kafka_java=("$JAVA_HOME/bin/java" -Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp "$jars/*"
    -Dorg.slf4j.simpleLogger.defaultLogLevel=warn)
}

# port_is_taken PORT: whether something listens on it (state 0A in the kernel's tables).
port_is_taken() {
  grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ 0A " /proc/net/tcp /proc/net/tcp6
}

# free_port [BUT_NOT]: prints one from below the range that the kernel gives to outgoing connections.
free_port() {
  local port
  while port=$(shuf -i 20000-32000 -n 1) && { [[ $port == "${1:-}" ]] || port_is_taken "$port"; }; do :; done
  echo "$port"
}

# start_broker DIRECTORY PORT: returns once it serves. Sets $brokers, $broker_pid and $broker_log.
# The broker is stopped when the script ends.
start_broker() {
  local directory=$1 port=$2 controller_port java
  use_kafka

  note "Starting Kafka ..."
  brokers=127.0.0.1:$port
  broker_log=$directory/broker.log
  controller_port=$(free_port "$port")
  mkdir -p "$directory"
  cat "$root/scripts/kafka/server.properties" - >"$directory/server.properties" <<EOF
listeners=PLAINTEXT://$brokers,CONTROLLER://127.0.0.1:$controller_port
controller.quorum.voters=1@127.0.0.1:$controller_port
log.dirs=data
EOF
  java=(env --chdir "$directory" "${kafka_java[@]}" -Djava.io.tmpdir=.
    -Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info)
  quietly "format the broker's storage" "${java[@]}" kafka.tools.StorageTool format \
    --cluster-id bWlsbHJhY2UtbG9jYWwtMQ --config server.properties
  "${java[@]}" kafka.Kafka server.properties </dev/null >"$broker_log" 2>&1 &
  broker_pid=$!
  at_exit stop_broker
  await_broker
}

await_broker() {
  local deadline=$((SECONDS + 120))
  until grep -qs "Kafka Server started" "$broker_log"; do
    if ! kill -0 "$broker_pid" 2>/dev/null || ((SECONDS > deadline)); then
      tail -n 40 "$broker_log" >&2
      fail "Kafka did not start on $brokers. Mend the cause shown above and run the command again."
    fi
    sleep 0.2
  done
}

# Its data is about to be deleted, so nothing is gained by a clean shutdown.
stop_broker() {
  kill -KILL "$broker_pid"
  wait "$broker_pid"
} 2>/dev/null
