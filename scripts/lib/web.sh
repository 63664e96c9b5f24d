# Installs the programs that test the page and the metrics: a browser and promtool. Needs conda.sh.

# unpack_promtool DIRECTORY: downloads promtool with apt and unpacks it, which needs no root. conda-forge's Prometheus
# package lacks promtool.
unpack_promtool() {
  local apt=(-o "Dir::State::Lists=$1/apt" -o "Dir::Cache=$1/apt" -o "APT::Sandbox::User=$(id -un)")
  command -v apt-get >/dev/null || fail "the tests need promtool, which comes with Prometheus. Put it on the PATH."
  note "Unpacking promtool into $1 (once) ..."
  mkdir -p "$1/apt/partial"
  cd "$1"
  quietly "list the system's packages" apt-get "${apt[@]}" update
  # Newer systems have promtool in a package of its own.
  apt-get "${apt[@]}" download promtool >/dev/null 2>&1 || quietly "download Prometheus" apt-get "${apt[@]}" download prometheus
  dpkg-deb --extract ./*.deb apt
  mv apt/usr/bin/promtool .
  rm -r apt ./*.deb
}

# Exports the variables that tell the tests where the browser and promtool are.
use_web_tools() {
  install_environment "$root/scripts/environments/environment-web.yml"
  MILLRACE_TEST_BROWSER=$(prefix_of "$root/scripts/environments/environment-web.yml")
  if ! MILLRACE_TEST_PROMTOOL=$(command -v promtool); then
    install_once "$cache/promtool-$platform" unpack_promtool "$cache/promtool-$platform"
    MILLRACE_TEST_PROMTOOL=$cache/promtool-$platform/promtool
  fi
  export MILLRACE_TEST_BROWSER MILLRACE_TEST_PROMTOOL
}
