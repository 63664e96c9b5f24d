# Runs two workers under steady load. Checks that their memory, disk and open files do not grow, and that their results
# are the same as in a replay.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

minutes=${1:-30}
if [[ ! $minutes =~ ^[1-9][0-9]*$ ]] || ((minutes < 3)); then fail "soak takes 3 minutes or more. Usage: ./run soak [MINUTES]"; fi
configure dev
build soak_program order_generator
make_scratch
start_broker "$scratch/broker" "$(free_port)"
# The programs are copied, because a build may replace them during the run.
cp "$build_directory"/bin/{soak_program,order_generator} "$scratch"
samples=$build_directory/soak.txt
cd "$scratch"

started=()
stop_started() { kill -KILL "${started[@]}" 2>/dev/null; }
at_exit stop_started

./order_generator --brokers "$brokers" --create-topics --count 0
for worker in 0 1; do
  ./soak_program run --brokers "$brokers" --create-topics --state-dir "state-$worker" --memory 64MiB 2>"$worker.log" &
  started+=($!)
done
./order_generator --brokers "$brokers" --rate 2000 --late-share 0.001 &
started+=($!)

note "Soaking for $minutes minutes. Each line of $samples has a worker, the elapsed seconds, its KiB of memory and disk, and its open files."
: >"$samples"
for ((SECONDS = 0; SECONDS < minutes * 60; )); do
  sleep 5
  for worker in 0 1; do
    process=/proc/${started[worker]}
    memory=$(awk '/^VmRSS/ { print $2 }' "$process/status" 2>/dev/null) || true
    [[ -n $memory ]] || fail "worker $worker has stopped: $(tail -n 5 "$worker.log")"
    # Files may vanish while they are counted, so errors are ignored.
    disk=$(du -sk "state-$worker" 2>/dev/null | cut -f 1) || true
    files=$(find "$process/fd" -mindepth 1 2>/dev/null | wc -l) || true
    echo "$worker $SECONDS $memory $disk $files" >>"$samples"
  done
done

# The live run has long closed the windows that end before this time.
closed=$(date --utc --date '1 minute ago' +%FT%T)
kill -TERM "${started[@]}"
for worker in 0 1; do wait "${started[worker]}" || fail "worker $worker has failed: $(tail -n 5 "$worker.log")"; done
tail -qn 1 0.log 1.log

# results FLAG...: replays with these flags, and prints the results of those closed windows, each with its topic.
results() {
  ./soak_program replay --brokers "$brokers" --log-level error "$@" |
    sed -E 's/^\{"topic":"([a-z]+)[^{]*(\{.*"end":"([^"]*)".*"value":[0-9]+\}).*/\3 \1 \2/' | awk -v closed="$closed" '$1 < closed' | sort
}
results >replayed
results --copy >live
[[ $(cut -d ' ' -f 2 live | sort -u | wc -l) == 4 ]] || fail "an output has no results."
[[ -z $(comm -23 live replayed) ]] || fail "some live results are missing from the replay, such as: $(comm -23 live replayed | head -n 5)"
cmp -s live replayed || fail "live results are lost, or are over a minute behind because the cores were busy: $(comm -13 live replayed | head -n 5)"
echo "All $(wc -l <live) results are the same as in a replay."

# The first third of the run fills the caches and the retained windows, so only the other two are compared. Compactions
# make the figures rise and fall, so the comparison uses their peaks.
awk -v third=$((minutes * 20)) '
  { part = $2 > 2 * third ? 3 : $2 > third ? 2 : 1
    for (column = 3; column <= 5; column++) if ($column > peak[$1, column, part]) peak[$1, column, part] = $column }
  END { split(",,KiB of memory,KiB of disk,open files", names, ",")
    for (worker = 0; worker < 2; worker++) for (column = 3; column <= 5; column++) {
      grows = peak[worker, column, 3] > 1.2 * peak[worker, column, 2]
      printf "worker %d, peak %s in each third: %d, %d, %d%s\n", worker, names[column], peak[worker, column, 1],
        peak[worker, column, 2], peak[worker, column, 3], grows ? " GROWS" : ""
      failed += grows }
    exit failed }' "$samples" || fail "a peak in the last third is more than 1.2 times the peak in the second third."
