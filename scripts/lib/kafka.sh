# Runs a temporary Apache Kafka broker, or a cluster of them, on loopback. Needs java.sh.

kafka_version=4.4.0
kafka_cluster_id=bWlsbHJhY2UtbG9jYWwtMQ

# Selects an older Kafka, for tests that restart brokers. Kafka 4.4.0 mistakes a partition without a leader for a
# deleted one, and does not write a transaction's end marker to it. That transaction then stays open, and blocks every
# read_committed reader.
use_restartable_kafka() {
  kafka_version=4.0.2
  use_kafka
}

# fetch_kafka DIRECTORY
fetch_kafka() {
  note "Installing Apache Kafka $kafka_version into $1 (once) ..."
  quietly "fetch Apache Kafka" maven --file "$root/scripts/kafka/pom.xml" dependency:copy-dependencies \
    "-DoutputDirectory=$1" "-Dkafka.version=$kafka_version"
}

# Sets $kafka_java to a command that runs one of Kafka's classes.
use_kafka() {
  local jars
  use_java
  jars=$cache/kafka-$kafka_version-$(digest <"$root/scripts/kafka/pom.xml")
  install_once "$jars" fetch_kafka "$jars"
  kafka_java=("$JAVA_HOME/bin/java" -Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp "$jars/*"
    -Dorg.slf4j.simpleLogger.defaultLogLevel=warn)
}

# port_is_taken PORT: succeeds if a process listens on the port. In the kernel's tables, state 0A means listening.
port_is_taken() {
  grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ 0A " /proc/net/tcp /proc/net/tcp6
}

# free_port [BUT_NOT]: prints a free port other than BUT_NOT. It lies below the range that the kernel uses for outgoing
# connections.
free_port() {
  local port
  while port=$(shuf -i 20000-32000 -n 1) && { [[ $port == "${1:-}" ]] || port_is_taken "$port"; }; do :; done
  echo "$port"
}

# prepare_broker DIRECTORY PORT CONTROLLER_PORT [NAME=VALUE...]: sets $broker_command, which runs a broker on the data
# in DIRECTORY. The data is created if it is missing. The NAME=VALUE settings override all others. Call use_kafka first.
prepare_broker() {
  local directory=$1 java
  mkdir -p "$directory"
  {
    cat "$root/scripts/kafka/server.properties"
    printf '%s\n' "listeners=PLAINTEXT://127.0.0.1:$2,CONTROLLER://127.0.0.1:$3" \
      "controller.quorum.voters=1@127.0.0.1:$3" log.dirs=data "${@:4}"
  } >"$directory/server.properties"
  java=(env --chdir "$directory" "${kafka_java[@]}" -Djava.io.tmpdir=.
    -Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info)
  [[ -d $directory/data ]] || quietly "format the broker's storage" "${java[@]}" kafka.tools.StorageTool format \
    --cluster-id "$kafka_cluster_id" --config server.properties
  broker_command=("${java[@]}" kafka.Kafka server.properties)
}

# prepare_node DIRECTORY ID PORT CONTROLLER_PORT [NAME=VALUE...]: like prepare_broker, for one node of a cluster.
# Node 0 is the controller, which does not use PORT. The others are brokers.
prepare_node() {
  local directory=$1 id=$2 settings
  use_class_archive
  mapfile -t settings <"$root/scripts/kafka/cluster.properties"
  settings+=("node.id=$id" "controller.quorum.voters=0@127.0.0.1:$4")
  if ((id == 0)); then
    settings+=(process.roles=controller "listeners=CONTROLLER://127.0.0.1:$4")
  else
    settings+=(process.roles=broker "listeners=PLAINTEXT://127.0.0.1:$3")
    # Kafka's storage tool would only write this file for a broker. Writing it here saves starting a JVM.
    if [[ ! -d $directory/data ]]; then
      mkdir -p "$directory/data"
      printf '%s\n' version=1 "cluster.id=$kafka_cluster_id" "node.id=$id" >"$directory/data/meta.properties"
    fi
  fi
  prepare_broker "$directory" "$3" "$4" "${settings[@]}" "${@:5}"
}

# Gives $kafka_java a small heap, and an archive of a broker's classes that makes the JVM start faster. Call use_kafka
# first.
use_class_archive() {
  local archive
  archive=$cache/kafka-classes-$(digest <<<"${kafka_java[*]}")
  install_once "$archive" archive_classes "$archive"
  kafka_java+=(-Xmx384m "-XX:SharedArchiveFile=$archive/broker.jsa" '-Xlog:cds*=off')
}

# archive_classes DIRECTORY: starts a broker and stops it again. On exit, its JVM writes the classes that it has loaded
# to the archive.
archive_classes() {
  note "Archiving Kafka's classes into $1 (once) ..."
  brokers=127.0.0.1:$(free_port)
  broker_log=$1/broker/broker.log
  prepare_broker "$1/broker" "${brokers#*:}" "$(free_port "${brokers#*:}")"
  JDK_JAVA_OPTIONS=-XX:ArchiveClassesAtExit=../broker.jsa "${broker_command[@]}" </dev/null >"$broker_log" 2>&1 &
  broker_pid=$!
  at_exit stop_broker
  await_broker
  kill "$broker_pid"
  wait "$broker_pid" || true
  broker_pid=
  rm -rf "$1/broker"
}

# start_broker DIRECTORY PORT [NAME=VALUE...]: starts a broker, and returns once it is ready. Sets $brokers, $broker_pid
# and $broker_log. The broker is stopped when the script ends.
start_broker() {
  use_kafka
  note "Starting Kafka ..."
  brokers=127.0.0.1:$2
  broker_log=$1/broker.log
  prepare_broker "$1" "$2" "$(free_port "$2")" "${@:3}"
  "${broker_command[@]}" </dev/null >"$broker_log" 2>&1 &
  broker_pid=$!
  at_exit stop_broker
  await_broker
}

await_broker() {
  local deadline=$((SECONDS + 120))
  until grep -qs "Kafka Server started" "$broker_log"; do
    if ! kill -0 "$broker_pid" 2>/dev/null || ((SECONDS > deadline)); then
      tail -n 40 "$broker_log" >&2
      fail "Kafka did not start on $brokers. Fix the cause shown above and run the command again."
    fi
    sleep 0.2
  done
}

# The broker is killed, because its data is about to be deleted and a clean shutdown would gain nothing.
stop_broker() {
  [[ -n $broker_pid ]] || return 0
  kill -KILL "$broker_pid" || true
  wait "$broker_pid" || true
  broker_pid=
} 2>/dev/null
