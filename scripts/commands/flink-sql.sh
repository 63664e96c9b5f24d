# Compares millrace's SQL with Flink's, on the queries in tests/flink_sql/ and on Flink's own test programs.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

program=${MILLRACE_PROGRAM:-}
if [[ -z $program ]]; then
  configure dev
  build millrace
  program=$build_directory/bin/millrace
fi
[[ -x $program ]] || fail "MILLRACE_PROGRAM names $program, which is not a program."
case ${1:-} in
  queries | programs) use_python_clients ;;
  *) use_integration ;;
esac
build_peer flink-sql
make_scratch

peer=$peers/flink-sql
wiring=(--program "$program" --directory "$root/build/flink-sql/inputs")
# Flink's answers are kept for later runs, until the Java side changes.
wiring+=(--answers "$cache/flink-answers-$(cat "$peer"/{pom.xml,jvm.options} "$peer"/src/main/java/millrace/sql/{AnswerQueries,Values}.java | digest)")
for word in "$JAVA_HOME/bin/java" "@$peers/jvm.options" "@$peer/jvm.options" "-Djava.io.tmpdir=$scratch" \
  -cp "$peer/target/classes:$peer/target/dependency/*"; do
  wiring+=("--java=$word")
done
# The connectors' cases start the same servers as the tests in this folder.
export PYTHONPATH=$root/tests/integration
timed "./run flink-sql" "$MILLRACE_TEST_PYTHON/bin/python" -B -X utf8 "$root/tests/flink_sql/main.py" "${wiring[@]}" "$@"
