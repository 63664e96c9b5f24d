# Installs the environment*.yml files from conda-forge into the cache directory.

micromamba_release=2.9.0-0
micromamba_url=${MILLRACE_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download}

case $(uname -sm) in
  "Linux x86_64") platform=linux-64 ;;
  "Linux aarch64") platform=linux-aarch64 ;;
  *) fail "this is $(uname -sm), and ./run needs Linux on x86_64 or aarch64. Use a container or a virtual machine." ;;
esac

# download URL FILE
download() {
  local instead="put micromamba, mamba or conda on the PATH"
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --connect-timeout 20 --retry 2 --output "$2" "$1"
  elif command -v wget >/dev/null; then
    wget --no-verbose --timeout 20 --tries 3 --output-document "$2" "$1"
  else
    fail "downloading micromamba needs curl or wget. Install either, or $instead."
  fi || fail "could not download $1. Check the network, or $instead."
}

# download_micromamba DIRECTORY
download_micromamba() {
  local url=$micromamba_url/$micromamba_release/micromamba-$platform file=$1/micromamba expected actual
  note "Downloading micromamba $micromamba_release ..."
  mkdir -p "$1"
  download "$url.sha256" "$file.sha256"
  download "$url" "$file"
  expected=$(head -c 64 "$file.sha256")
  actual=$(sha256sum <"$file" | cut -c 1-64)
  if [[ $actual != "$expected" ]]; then
    rm "$file"
    fail "the checksum of $url is $actual, not the published $expected." \
      "Try again, or put micromamba, mamba or conda on the PATH."
  fi
  chmod +x "$file"
}

# Prints the path of a program that installs conda packages.
find_installer() {
  local name directory=$cache/micromamba-$micromamba_release-$platform
  for name in micromamba mamba conda; do
    command -v "$name" && return
  done
  install_once "$directory" download_micromamba "$directory"
  echo "$directory/micromamba"
}

# packages_of FILE: prints the file's pinned packages for this platform, one on each line.
packages_of() {
  sed -n "/^dependencies:/,\$ { s/_linux-64=/_$platform=/; s/^ *- *\([^ #]*\).*/\1/p }" "$1"
}

# prefix_of FILE: prints the directory in which the file's environment is or will be installed. The directory changes
# whenever the pinned packages do.
prefix_of() {
  echo "$cache/$(basename "$1" .yml)-$platform-$(packages_of "$1" | digest)"
}

# create_environment FILE PREFIX
create_environment() {
  local installer packages
  installer=$(find_installer)
  mapfile -t packages < <(packages_of "$1")
  note "Installing $(basename "$1") into $2 (once) ..."
  MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba} quietly "install $1" \
    "$installer" create --yes --prefix "$2" --override-channels --channel conda-forge "${packages[@]}"
  escape_prefix_in_specs "$2"
}

# escape_prefix_in_specs PREFIX: escapes the spaces of the prefix in the configuration files of GCC, Clang and
# pkg-config, which would otherwise split the path.
escape_prefix_in_specs() {
  local specs text escaped=${1// /\\ }
  for specs in "$1"/lib/gcc/*/*/*specs "$1"/bin/*.cfg "$1"/lib/pkgconfig/*.pc; do
    [[ -f $specs && $1 != "$escaped" ]] || continue
    text=$(cat "$specs" && echo .)
    text=${text//"$1"/"$escaped"}
    printf %s "${text%.}" >"$specs"
  done
}

# install_environment FILE
install_environment() {
  local prefix
  prefix=$(prefix_of "$1")
  install_once "$prefix" create_environment "$1" "$prefix"
}
