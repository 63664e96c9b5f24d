#!/usr/bin/env bash
# run_apicurio.sh [PORT]: installs Apicurio Registry. With a port, it then becomes that server, on loopback.
# shellcheck source=../../scripts/lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/all.sh"

use_apicurio
(($# > 0)) || exit 0
exec "$JAVA_HOME/bin/java" -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.io.tmpdir=. \
  -Dquarkus.http.host=127.0.0.1 "-Dquarkus.http.port=$1" -Dquarkus.oidc.tenant-enabled=false -jar "$apicurio_jar"
