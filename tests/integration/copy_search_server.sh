# copy_search_server.sh NAME DIRECTORY: installs elasticsearch or opensearch if need be, and copies it for one test run.
# shellcheck source=../../scripts/lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/all.sh"

copy_search_server "$1" "$2"
