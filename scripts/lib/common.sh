# The basics that every script needs: strict mode, the project's directories, messages and clean-up.
set -euo pipefail
shopt -s inherit_errexit

root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/millrace

note() { printf '%s\n' "$*" >&2; }

fail() {
  note "run: $*"
  exit 1
}

# quietly WHAT COMMAND...: runs the command without showing its output. If it fails, shows the output and exits.
quietly() {
  local what=$1 output
  shift
  output=$("$@" 2>&1) && return
  tail -n 60 <<<"$output" >&2
  fail "could not $what. Fix the cause shown above and run the command again."
}

# timed PHASE COMMAND...: runs the command, and says how long it took if it succeeds.
timed() {
  local phase=$1 began=$SECONDS
  shift
  "$@"
  note_time "$phase" "$began"
}

# note_time PHASE BEGAN: prints how long the phase took. BEGAN is the value that $SECONDS had at its start.
note_time() { printf 'Time: %3d:%02d  %s\n' $(((SECONDS - $2) / 60)) $(((SECONDS - $2) % 60)) "$1" >&2; }

# Prints a short digest of standard input, to name whatever is built from that input.
digest() { sha256sum | cut -c 1-12; }

# at_exit FUNCTION: calls the function when the script ends, for any reason. Functions that are registered later are
# called first.
exit_functions=()
at_exit() {
  exit_functions=("$1" "${exit_functions[@]}")
  trap call_exit_functions EXIT
}

call_exit_functions() {
  local name
  for name in "${exit_functions[@]}"; do "$name" || true; done
}

# in_background COMMAND...: starts the command in a process group of its own. If the script ends before
# await_background, that group is stopped. Only one such command may run at a time.
in_background() {
  set -m
  "$@" </dev/null &
  background_pid=$!
  set +m
  at_exit stop_background
}

# Waits for the background command, and ends the script if the command has failed.
await_background() {
  wait "$background_pid" || exit
  background_pid=
}

stop_background() { [[ -z $background_pid ]] || kill -- "-$background_pid" 2>/dev/null; }

# Sets $scratch to a directory that lasts until the script ends.
make_scratch() {
  scratch=$(mktemp -d -t millrace.XXXXXX)
  at_exit remove_scratch
}

remove_scratch() { rm -rf "$scratch"; }

# install_once DIRECTORY COMMAND...: runs the command to fill DIRECTORY, unless an earlier run has done so. A concurrent
# caller waits for the first one. The files of an interrupted run are discarded. The directory is filled in place, and
# not renamed at the end, because a conda environment cannot be moved.
install_once() {
  local directory=$1
  shift
  [[ -e $directory/.installed ]] && return
  mkdir -p "$(dirname "$directory")" || fail "cannot write to $cache. Set XDG_CACHE_HOME to a directory of your own."
  (
    flock --nonblock 9 || { note "Waiting for another run to install $directory ..." && flock 9; }
    [[ -e $directory/.installed ]] && exit
    rm -rf "$directory"
    "$@"
    touch "$directory/.installed"
  ) 9>"$directory.lock"
}
