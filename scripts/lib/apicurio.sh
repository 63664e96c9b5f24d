# Builds and runs Apicurio Registry, the real schema registry that tests/integration/ uses. Needs java.sh.

# build_apicurio DIRECTORY: leaves the server in DIRECTORY/target.
build_apicurio() {
  local build=(maven --file "$1/pom.xml" --global-settings "$1/settings.xml")
  note "Building Apicurio Registry in $1 (once) ..."
  cp -r "$root/scripts/apicurio" "$1"
  quietly "fetch Apicurio Registry" "${build[@]}" dependency:unpack
  # Quarkus looks for a library's beans and routes only if the application's settings name that library.
  printf '\nquarkus.index-dependency.registry.%s' group-id=io.apicurio artifact-id=apicurio-registry-app \
    >>"$1/target/classes/application.properties"
  quietly "build Apicurio Registry" "${build[@]}" package
}

# Sets $apicurio_jar and $JAVA_HOME.
use_apicurio() {
  local directory
  use_java
  directory=$cache/apicurio-$(cat "$root"/scripts/apicurio/{*.xml,java/*} "$root/scripts/lib/apicurio.sh" | digest)
  install_once "$directory" build_apicurio "$directory"
  apicurio_jar=$directory/target/apicurio-1-runner.jar
}

# become_apicurio PORT: replaces the script's process with the server, which listens on loopback.
become_apicurio() {
  use_apicurio
  exec "$JAVA_HOME/bin/java" -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.io.tmpdir=. \
    -Dquarkus.http.host=127.0.0.1 "-Dquarkus.http.port=$1" -Dquarkus.oidc.tenant-enabled=false -jar "$apicurio_jar"
}
