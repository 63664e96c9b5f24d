# Runs a local Kafka in the foreground.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

port=9092
while (($# > 0)); do
  case $1 in
    --port=*) port=${1#*=} ;;
    --port) port=${2:-} && shift ;;
    -h | --help) echo "Usage: ./run broker [--port N]" && exit ;;
    *) fail "broker does not know '$1'. Usage: ./run broker [--port N]" ;;
  esac
  shift || break
done
if [[ ! $port =~ ^[1-9][0-9]{0,4}$ ]] || ((port > 65535)); then
  fail "--port needs a number from 1 to 65535, not '$port'."
fi
if port_is_taken "$port"; then
  fail "port $port is taken. Stop what listens there, or choose another: ./run broker --port $(free_port)"
fi

make_scratch
start_broker "$scratch" "$port"
cat <<EOF
Kafka is ready on $brokers. Ctrl-C stops it and deletes its data. Its log is $broker_log.

After ./run build, try these, each in a terminal of its own:

  build/bin/orders_per_minute run --brokers $brokers --create-topics
  build/bin/order_generator --brokers $brokers --create-topics
EOF

wait "$broker_pid" || true
tail -n 40 "$broker_log" >&2
fail "Kafka stopped by itself. The end of its log is above."
