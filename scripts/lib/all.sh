# Loads all the functions that a command can call. Loading them installs nothing.
# shellcheck source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=conda.sh
source "$root/scripts/lib/conda.sh"
# shellcheck source=cmake.sh
source "$root/scripts/lib/cmake.sh"
# shellcheck source=tidy.sh
source "$root/scripts/lib/tidy.sh"
# shellcheck source=checkout.sh
source "$root/scripts/lib/checkout.sh"
# shellcheck source=java.sh
source "$root/scripts/lib/java.sh"
# shellcheck source=kafka.sh
source "$root/scripts/lib/kafka.sh"
# shellcheck source=compare.sh
source "$root/scripts/lib/compare.sh"
# shellcheck source=web.sh
source "$root/scripts/lib/web.sh"
# shellcheck source=integration.sh
source "$root/scripts/lib/integration.sh"
# shellcheck source=apicurio.sh
source "$root/scripts/lib/apicurio.sh"
# shellcheck source=search.sh
source "$root/scripts/lib/search.sh"
