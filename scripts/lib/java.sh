# Java and Maven from the pinned environment. Needs conda.sh.

# Sets $JAVA_HOME. The PATH is not changed, because this environment has programs that would hide the system's own.
use_java() {
  install_environment "$root/scripts/environments/environment-java.yml"
  java_prefix=$(prefix_of "$root/scripts/environments/environment-java.yml")
  export JAVA_HOME=$java_prefix/lib/jvm
}

# maven ARGUMENT...: runs Maven, with the system's trust store if there is one. conda's JDK knows only the public
# certificate authorities, and would not trust a company's proxy.
maven() {
  local store trust=
  for store in /etc/ssl/certs/java/cacerts /etc/pki/java/cacerts; do
    [[ -r $store ]] && trust=-Djavax.net.ssl.trustStore=$store && break
  done
  MAVEN_OPTS="$trust ${MAVEN_OPTS:-}" "$java_prefix/bin/mvn" --batch-mode --no-transfer-progress \
    "-Dmaven.repo.local=$cache/maven" "$@"
}
