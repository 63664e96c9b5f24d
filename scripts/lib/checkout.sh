# Detects files that the tests leave in the checkout. Git is not used for this, because it ignores empty directories.

# Prints the path of each file and directory, except for those that belong to Git, editors and builds.
list_checkout() {
  (cd "$root" && find . \( -path './build*' -o -name .git -o -name .cache -o -name target -o -name '.*.sw?' \) -prune -o -print) |
    LC_ALL=C sort
}

# require_no_new_files LISTING: fails if the checkout has gained files. LISTING is a file with the earlier output of
# list_checkout.
require_no_new_files() {
  local added
  added=$(list_checkout | LC_ALL=C comm -13 "$1" -)
  [[ -n $added ]] || return 0
  note "$added"
  fail "the files above appeared in $root while the tests ran. Remove them, and have the test that wrote them use a" \
    "temporary directory."
}
