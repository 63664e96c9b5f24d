# Java and Maven from the pinned environment. Needs conda.sh.

# Sets $JAVA_HOME. The PATH is left alone, since this environment has programs that would hide the system's.
use_java() {
  install_environment "$root/scripts/environments/environment-java.yml"
  java_prefix=$(prefix_of "$root/scripts/environments/environment-java.yml")
  export JAVA_HOME=$java_prefix/lib/jvm
}

# maven ARGUMENT...: conda's JDK knows only the public authorities, so the system's trust store is used where there is
# one. That is where the certificate of a company's proxy is kept.
maven() {
  local store trust=
  for store in /etc/ssl/certs/java/cacerts /etc/pki/java/cacerts; do
    [[ -r $store ]] && trust=-Djavax.net.ssl.trustStore=$store && break
  done
  MAVEN_OPTS="$trust ${MAVEN_OPTS:-}" "$java_prefix/bin/mvn" --batch-mode --no-transfer-progress \
    "-Dmaven.repo.local=$cache/maven" "$@"
}
