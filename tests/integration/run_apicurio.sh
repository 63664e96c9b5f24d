#!/usr/bin/env bash
# run_apicurio.sh [PORT]: installs Apicurio Registry. With a port, it then becomes that server, on loopback.
# shellcheck source=../../scripts/lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/all.sh"

if (($# > 0)); then become_apicurio "$1"; else use_apicurio; fi
