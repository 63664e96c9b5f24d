# Configures and builds with the pinned toolchain. Needs conda.sh.

# Points CMake at the pinned compiler and libraries. The environment is not activated: that would bring in conda's own
# compiler flags, which tune for the oldest processors.
use_toolchain() {
  local prefix
  install_environment "$root/scripts/environments/environment.yml"
  prefix=$(prefix_of "$root/scripts/environments/environment.yml")
  PATH=$prefix/bin:$PATH
  CC=$prefix/bin/$(uname -m)-conda-linux-gnu-gcc
  CXX=$prefix/bin/$(uname -m)-conda-linux-gnu-g++
  prefixes=$prefix:$(prefix_of "$root/scripts/environments/environment-components.yml"):$(prefix_of "$root/scripts/environments/environment-test.yml")
  prefixes+=:$(prefix_of "$root/scripts/environments/environment-parquet.yml")
  CMAKE_PREFIX_PATH=$prefixes${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
  export CC CXX CMAKE_PREFIX_PATH CMAKE_BUILD_PARALLEL_LEVEL CCACHE_BASEDIR=$root
}

# Compiles with the linters' Clang instead of GCC, but keeps GCC's C and C++ libraries.
use_clang() {
  local gcc_directory libraries=${prefixes%%:*}/lib
  install_environment "$root/scripts/environments/environment-lint.yml"
  gcc_directory=$(dirname "$("$CXX" -print-libgcc-file-name)")
  printf -v CXXFLAGS '%q %q' "--sysroot=$("$CXX" -print-sysroot)" "--gcc-install-dir=$gcc_directory"
  printf -v LDFLAGS '%q %q %q %q %q %q' "--ld-path=${CXX%g++}ld" "-L$libraries" -Xlinker -rpath -Xlinker "$libraries"
  CXX=$(prefix_of "$root/scripts/environments/environment-lint.yml")/bin/clang++-22
  export CXXFLAGS LDFLAGS
}

# configure PRESET [--without-parquet]: runs CMake, and sets $build_directory. CMake caches the paths of libraries, so its cache is
# discarded when the environments have changed.
configure() {
  local stamp environments options=()
  case $1 in
    release | dev) build_directory=$root/build ;;
    *) build_directory=$root/build/$1 ;;
  esac
  stamp=$build_directory/environments.txt
  use_toolchain
  [[ $1 != fuzz ]] || use_clang
  install_environment "$root/scripts/environments/environment-components.yml"
  [[ $1 == release ]] || install_environment "$root/scripts/environments/environment-test.yml"
  environments=$root:$prefixes
  [[ -f $stamp && $(<"$stamp") == "$environments" ]] || options=(--fresh)
  if [[ ${2:-} == --without-parquet ]]; then
    options+=(-DMILLRACE_PARQUET=OFF)
  else
    install_environment "$root/scripts/environments/environment-parquet.yml"
  fi
  quietly "configure the $1 preset" cmake -S "$root" --preset "$1" "${options[@]}"
  echo "$environments" >"$stamp"
}

# build [TARGET...]: builds the named targets, or all of them. Without a terminal, output is shown only on failure.
build() {
  local command=(cmake --build "$build_directory" --target "${@:-all}")
  note "Building ${*:-everything} ..."
  if [[ -t 2 ]]; then
    "${command[@]}" >&2
  else
    quietly "build ${*:-everything}" "${command[@]}"
  fi
}
