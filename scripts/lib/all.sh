# Everything that a command can call. Loading it installs nothing.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$root/scripts/lib/conda.sh"
source "$root/scripts/lib/cmake.sh"
source "$root/scripts/lib/java.sh"
source "$root/scripts/lib/kafka.sh"
