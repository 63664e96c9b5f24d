# install_test.sh BUILD WAY: gets millrace in one of the three ways of docs/install.md, and builds and runs a program
# outside the checkout, under a path with a space.
# shellcheck source=../scripts/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/harness.sh"
built=$1
use_toolchain
mkdir "$scratch/with space"
cd "$scratch/with space"

# copy_starter DIRECTORY
copy_starter() {
  mkdir "$1"
  cp "$root"/starter/{*.?pp,*.csv,CMakeLists.txt,run} "$1"
}

# counts_views PROGRAM
counts_views() {
  env -i "$1" replay --input "views=$root/starter/views.csv" >results
  expect grep -q '"key":"/home","start":"2026-04-10T09:00:00.000Z".*"value":2' results
}

# stands_alone PROGRAM: it loads nothing from the cache, where the conda environments are.
stands_alone() {
  ldd "$1" >libraries
  expect grep -q 'lib/millrace/librocksdb' libraries
  expect test "$(grep -cF -e "$cache" -e 'not found' libraries)" = 0
}

has_programs() {
  local program
  for program in window_stats outbox_relay; do
    stands_alone "$1/bin/$program"
    expect grep -qx "$program (millrace [0-9.]*)" <<<"$(env -i "$1/bin/$program" --version)"
  done
  expect grep -q 'CREATE TABLE' <<<"$("$1/bin/outbox_relay" --print-table)"
  use_python_clients
  "$MILLRACE_TEST_PYTHON/bin/python" "$root/tests/integration/avro_samples.py" tides.avro
  expect grep -q '"count":1' <<<"$(env -i "$1/bin/window_stats" replay --input events=tides.avro \
    --time-field time --key-field gauge --window days:Europe/Berlin)"
}

stop_worker() { kill -KILL "$worker" 2>/dev/null; }

# Runs a program with the StatefulSet's arguments, and this machine's addresses and paths in place of a pod's.
serves_as_a_pod() {
  local arguments port
  port=$(free_port)
  echo secret >token
  mapfile -t arguments < <(sed -n '/args:/,/env:/s/^ *- //p' "$root/starter/statefulset.yml" |
    sed "s/kafka:9092/$MILLRACE_TEST_BROKERS/; s/\$(POD_NAME)/pod-0/; s/\(\$(POD_IP)\|0\.0\.0\.0\):8080/127.0.0.1:$port/;
      s|/var/lib/page-views|state|; s|/run/secrets/page-views/||; s/id=page-views/id=page-views-$port/")
  "$1" "${arguments[@]}" --create-topics 2>log &
  worker=$!
  at_exit stop_worker
  expect curl --noproxy '*' --fail --silent --retry 60 --retry-delay 1 --retry-all-errors "http://127.0.0.1:$port/readyz"
  kill -TERM "$worker"
  expect wait "$worker"
}

try_install() {
  cmake --install "$built" --prefix "$PWD/prefix"
  has_programs prefix
  copy_starter mine
  refused "git submodule add" mine/run demo
  ln -s "$root" mine/millrace
  export CMAKE_PREFIX_PATH=$PWD/prefix:$CMAKE_PREFIX_PATH
  expect grep -q 'All tests passed' <<<"$(mine/run test)"
  expect grep -q /cart <<<"$(mine/run demo)"
  expect test ! -e mine/build/millrace
  mine/run pack
  mv mine/dist moved
  rm -r mine prefix
  stands_alone moved/bin/page_views
  counts_views moved/bin/page_views
  expect grep -q '^page_views 1.0.0 (millrace' <<<"$(moved/bin/page_views --version)"
  serves_as_a_pod moved/bin/page_views
}

try_archive() {
  cpack --config "$built/CPackConfig.cmake" -B packed
  mkdir prefix
  tar --extract --file packed/millrace-*.tar.gz --directory prefix --strip-components 1
  has_programs prefix
  expect test "$(grep -rlF -e "$root" -e "$cache" prefix/lib/cmake)" = ""
  cmake -S "$root/tests/install/components" -B build -G Ninja "-DCMAKE_PREFIX_PATH=$PWD/prefix"
  cmake --build build --target components all_verify_interface_header_sets
  expect grep -q 'read model cache' <<<"$(build/components describe)"
}

# A unity build includes its sources by absolute paths, so ccache finds an earlier run's objects only if the directory
# is the same each time. The lock lasts until the script ends.
enter_fixed_directory() {
  exec 9>"$cache/fetch-content.lock"
  flock 9
  remove_fixed_directory
  at_exit remove_fixed_directory
  mkdir -p "$cache/fetch-content/with space"
  cd "$cache/fetch-content/with space"
}

remove_fixed_directory() { rm -rf "$cache/fetch-content"; }

try_fetch_content() {
  enter_fixed_directory
  mkdir origin
  tar --create --directory "$root" --exclude ./build --exclude ./.git --exclude target . | tar --extract --directory origin
  git -C origin init --quiet --initial-branch main
  git -C origin add --all
  git -C origin -c user.name=test -c user.email=test@localhost commit --quiet --message 'The working tree'
  copy_starter mine
  # The manual's own lines.
  sed -n '/^include(FetchContent)/,/^FetchContent_MakeAvailable/p' "$root/docs/install.md" |
    sed "s|URL|\"file://$PWD/origin\"|; s/GIT_TAG [^)]*/GIT_TAG main/" >fetch
  sed -i '/^project(/r fetch' mine/CMakeLists.txt
  cmake -S mine -B build -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
  cmake --build build --target page_views
  expect test -e build/_deps/millrace-build/core/libmillrace_core.a
  counts_views build/page_views
}

"try_$2"
