# Runs clang-tidy, and caches which files have passed. Needs cmake.sh.
#
# The name of a cache entry is a digest of clang-tidy's environment, its rules and the file's compile command. The entry
# holds the checksums of the project's files that clang-tidy read. System headers need no checksums, because the compile
# command names their environments, and those names change with the pinned versions.

# write_tidy_database BUILD_DIRECTORY DIRECTORY: copies the compile commands without GCC's precompiled headers, which
# Clang cannot read. As a result, clang-tidy also notices when a test lacks an #include.
write_tidy_database() {
  sed -E 's/ -Winvalid-pch .*cmake_pch\.hxx(\\")? / /' "$1/compile_commands.json" >"$2/compile_commands.json"
}

# tidy_units DIRECTORY: prints the files in the directory's compile commands, except for those that protoc and CMake's
# precompiled headers generate.
tidy_units() {
  sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$1/compile_commands.json" |
    grep -vE '(\.pb\.cc|/cmake_pch\.hxx\.cxx|/precompiled\.cxx)$' | sort -u
}

# tidy_file CLANG_TIDY DIRECTORY FILE: checks the file, unless it has passed and nothing that it reads has changed.
tidy_file() {
  local tidy=$1 database=$2 file=$3 options command entry work rule
  options=(--quiet "--extra-arg=--sysroot=$("$CXX" -print-sysroot)" --extra-arg=-fno-caret-diagnostics
    --extra-arg=-Wno-unknown-warning-option)
  # A header has no compile command of its own. clang-tidy borrows another file's command, so the result is not cached.
  if ! command=$(grep -F -B 2 "\"file\": \"$file\"" "$database/compile_commands.json"); then
    "$tidy" -p "$database" "${options[@]}" "$file"
    return
  fi
  entry=$cache/clang-tidy/$(printf '%s\n' "$tidy" "${options[@]}" "$command" "$(<"$root/.clang-tidy")" | digest)
  if sha256sum --check --status "$entry" 2>/dev/null; then return; fi

  work=$(mktemp -d -p "$database")
  touch "$work/began"
  "$tidy" -p "$database" "${options[@]}" "--extra-arg=-Wp,-MMD,$work/rule" "$file"
  # shellcheck disable=SC2162 # As in a makefile, a backslash joins lines and escapes spaces.
  read -a rule <"$work/rule"
  sha256sum -- "${rule[@]:1}" >"$work/entry"
  # If a file was edited during the check, its checksum may not be that of the version which passed.
  [[ -z $(find -L "${rule[@]:1}" -newer "$work/began") ]] || return 0
  mkdir -p "${entry%/*}"
  mv "$work/entry" "$entry"
}

# tidy_files CLANG_TIDY DIRECTORY FILE...: checks the files, one on each core at a time, and fails if any has a fault.
tidy_files() {
  # shellcheck disable=SC2016 # The inner shell expands its own arguments.
  printf '%s\0' "${@:3}" |
    xargs -0 -n 1 -P "$(nproc)" bash -c 'source "$1" && tidy_file "${@:2}"' bash "$root/scripts/lib/all.sh" "$1" "$2"
}
