# Installs the builds of Elasticsearch and OpenSearch that their makers publish for integration tests. Needs java.sh.

declare -A search_versions=([elasticsearch]=8.15.3 [opensearch]=2.19.1)

# fetch_search_server NAME DIRECTORY
fetch_search_server() {
  local release=$1-${search_versions[$1]}
  note "Installing $release into $2 (once) ..."
  mkdir -p "$2"
  cd "$2" || exit
  quietly "fetch $release" maven org.apache.maven.plugins:maven-dependency-plugin:3.7.0:copy -DoutputDirectory=. \
    "-Dartifact=org.$1.distribution.integ-test-zip:$1:${search_versions[$1]}:zip"
  quietly "unpack $release" "$JAVA_HOME/bin/jar" --extract --file "$release.zip"
  rm "$release.zip"
  mv "$release" server
  chmod +x server/bin/*
}

# use_search_server NAME: sets $search_server to the directory of elasticsearch or opensearch.
use_search_server() {
  local directory=$cache/$1-${search_versions[$1]}
  use_java
  install_once "$directory" fetch_search_server "$1" "$directory"
  search_server=$directory/server
}

# copy_search_server NAME DIRECTORY: puts a copy of the server, which it may write to, in DIRECTORY/server, and Java in
# DIRECTORY/java. Neither server runs as root, and the user who runs it instead may be unable to enter root's cache.
# So root installs Java once more.
copy_search_server() {
  use_search_server "$1"
  cp -r "$search_server" "$2/server"
  if ((EUID == 0)); then
    (umask 022 && create_environment "$root/scripts/environments/environment-java.yml" "$2/environment")
    JAVA_HOME=$2/environment/lib/jvm
    chown -R nobody: "$2/server"
  fi
  ln -s "$JAVA_HOME" "$2/java"
}
