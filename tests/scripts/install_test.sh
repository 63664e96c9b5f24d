# Installing on a machine without conda, from a loopback server that stands in for micromamba's releases.
# shellcheck source=harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

start_server() {
  local deadline=$((SECONDS + 30))
  use_java
  mkdir "$scratch/site"
  "$JAVA_HOME/bin/jwebserver" --bind-address 127.0.0.1 --port 0 --directory "$scratch/site" >"$scratch/site.log" &
  server_pid=$!
  at_exit stop_server
  until server=$(grep -so 'http://127.0.0.1:[0-9]*/' "$scratch/site.log"); do
    ((SECONDS < deadline)) || fail "jwebserver did not start: $(<"$scratch/site.log")"
    sleep 0.1
  done
}

stop_server() { kill "$server_pid"; }

# A PATH with the ordinary tools and no installer.
make_bare_path() {
  local name path
  mkdir "$scratch/bin"
  for name in bash basename cat chmod curl cut dirname flock head mkdir nproc readlink rm sed sha256sum sleep tail \
    touch uname wget; do
    if path=$(command -v "$name"); then ln -s "$path" "$scratch/bin/"; fi
  done
}

# write_installer FILE: a stand-in that notes its calls, and dies halfway if the file `interrupt` exists.
write_installer() {
  cat >"$1" <<EOF
#!$BASH
echo "\${0##*/} \$*" >>calls
mkdir "\$4" || exit
[[ -e interrupt ]] && kill -KILL \$\$
sleep 0.3
EOF
  chmod +x "$1"
}

# Publishes the stand-in with its checksum at a URL of this test's own, and sets $asset to its file.
publish() {
  local site
  site=$(mktemp -d -p "$scratch/site")
  url=$server${site##*/}
  asset=$site/$micromamba_release/micromamba-$platform
  mkdir "$(dirname "$asset")"
  write_installer "$asset"
  sha256sum <"$asset" | cut -c 1-64 >"$asset.sha256"
}

# in_bare_machine COMMAND...: runs it with a cache, and a directory `bin` on the PATH, that belong to this test.
in_bare_machine() {
  env PATH="$PWD/bin:$scratch/bin" XDG_CACHE_HOME="$PWD/cache" MILLRACE_MICROMAMBA_URL="$url" no_proxy=127.0.0.1 "$@"
}

install() { in_bare_machine "$root/run" exec touch installed; }

calls() { wc -l <calls; }

test_a_download_with_the_right_checksum_installs_the_pinned_packages_once() {
  publish
  install
  install
  expect test "$(calls)" = 1
  expect grep -qE "^micromamba create .* --override-channels --channel conda-forge gxx_$platform=[0-9.]+ " calls
}

test_a_download_with_the_wrong_checksum_is_never_run() {
  publish
  echo "# altered" >>"$asset"
  refused "not the published" install
  expect test ! -e calls
  expect test -z "$(find cache -type f -name micromamba)"
}

test_a_missing_program_is_reported_with_its_url() {
  publish
  rm "$asset"
  refused "could not download $url/$micromamba_release/micromamba-$platform. " install
}

test_a_missing_checksum_stops_the_install() {
  publish
  rm "$asset.sha256"
  refused "micromamba-$platform.sha256" install
  expect test ! -e calls
}

test_an_installer_on_the_path_is_used_without_a_download() {
  publish
  rm "$asset"
  mkdir bin
  write_installer bin/conda
  install
  expect grep -q "^conda create " calls
}

test_an_interrupted_install_is_started_again() {
  publish
  touch interrupt
  refused "could not install" install
  expect test ! -e installed
  rm interrupt
  install
  expect test "$(calls)" = 2
}

test_concurrent_runs_share_one_install() {
  local other
  publish
  install &
  other=$!
  install
  wait "$other"
  expect test "$(calls)" = 1
}

test_other_pins_get_another_environment_but_comments_do_not() {
  mkdir pins comments
  sed 's/cmake=.*/cmake=3.30.0/' "$root/scripts/environments/environment.yml" >pins/environment.yml
  sed 's/cmake=.*/& # builds/' "$root/scripts/environments/environment.yml" >comments/environment.yml
  expect test "$(prefix_of pins/environment.yml)" != "$(prefix_of "$root/scripts/environments/environment.yml")"
  expect test "$(prefix_of comments/environment.yml)" = "$(prefix_of "$root/scripts/environments/environment.yml")"
}

test_a_broker_is_refused_a_port_that_is_taken() {
  local port=${server##*:}
  refused "port ${port%/} is taken" "$root/run" broker --port "${port%/}"
}

test_mistyped_commands_say_what_to_type() {
  refused "./run help" "$root/run" biuld
  refused "from 1 to 65535, not '70000'" "$root/run" broker --port 70000
  refused "from 1 to 65535, not ''" "$root/run" broker --port
  refused "is not a C++ file" "$root/run" lint absent.cpp
}

start_server
make_bare_path
run_tests
