# Checks formatting, warnings and the linters' rules.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

fix=false
files=()
for argument in "$@"; do
  if [[ $argument == --fix ]]; then
    fix=true
  elif [[ -f $argument && $argument == *.[ch]pp ]]; then
    files+=("$(readlink -f "$argument")")
  else
    fail "'$argument' is not a C++ file. Usage: ./run lint [--fix] [FILE...]"
  fi
done

cd "$root"
install_environment "$root/environment-lint.yml"
linters=$(prefix_of "$root/environment-lint.yml")/bin

# sources PATTERN: prints the project's files of that name.
sources() { find "$root" \( -path "$root/build*" -o -path "$root/.*" \) -prune -o -type f -name "$1" -print | sort; }

check_format() {
  note "clang-format ..."
  "$linters/clang-format" --dry-run --Werror "$@" || fail "the files above are not formatted. Run ./run lint --fix."
}

check_tidy() {
  note "clang-tidy ..."
  printf '%s\0' "$@" | xargs -0 -n 1 -P 2 "$linters/clang-tidy" -p build --quiet \
    "--extra-arg=--sysroot=$("$CXX" -print-sysroot)" --extra-arg=-fno-caret-diagnostics \
    --extra-arg=-Wno-unknown-warning-option ||
    fail "clang-tidy found the faults above."
}

# The libraries are checked through the scripts that load them, where their variables are both set and used.
check_shell() {
  local scripts
  note "shellcheck ..."
  mapfile -t scripts < <(sources '*.sh' | grep -vF "$root/scripts/lib/")
  "$linters/shellcheck" --rcfile scripts/shellcheckrc --check-sourced run .ci/run starter/run "${scripts[@]}" ||
    fail "shellcheck found the faults above."
}

biome() { (cd app/page && "$linters/biome" "$@"); }

check_page() {
  note "Biome and tsc ..."
  biome ci --error-on-warnings || fail "Biome found the faults above. ./run lint --fix mends those of formatting."
  "$linters/node" "$linters/../lib/node_modules/typescript/bin/tsc" --project app/page || fail "tsc found the faults above."
}

ruff() {
  use_python_clients
  "$MILLRACE_TEST_PYTHON/bin/python" -m ruff "$@" --no-cache tests/estate
}

check_python() {
  note "Ruff ..."
  ruff format --check || fail "the files above are not formatted. Run ./run lint --fix."
  ruff check || fail "Ruff found the faults above."
}

check_java() {
  local peer
  for peer in kafka-streams flink; do
    build_peer "$peer"
    note "Checkstyle ..."
    quietly "pass Checkstyle" maven --file "$peers/$peer/pom.xml" checkstyle:check
  done
}

whole_project=false
if ((${#files[@]} == 0)); then
  whole_project=true
  mapfile -t files < <(sources '*.[ch]pp')
fi

if $fix; then
  if $whole_project; then
    biome format --write
    ruff format
  fi
  exec "$linters/clang-format" -i "${files[@]}"
fi

check_format "${files[@]}"
configure dev
if $whole_project; then
  check_shell
  check_page
  check_python
  check_java
  build
  mapfile -t files < <(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/compile_commands.json | grep -v '\.pb\.cc$' | sort -u)
fi
check_tidy "${files[@]}"
note "No faults found."
