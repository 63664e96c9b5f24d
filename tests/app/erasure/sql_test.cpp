// Tests SEAL and UNSEAL.
#include <fmt/format.h>

#include <millrace/sql.hpp>
#include <millrace/test_driver.hpp>

#include "app/erasure/keys.hpp"

namespace {

struct SqlRig {
  SqlRig() {
    write_file(folder.path("plain.csv"), "id,email,age\n1,ann@example.org,41\n2,bob@example.net,\n");
    const Outcome sealed = query("SELECT id, SEAL(id, email) AS email, SEAL(id, age) AS age FROM {plain}", "jsonl");
    REQUIRE(sealed.status == 0);
    write_file(folder.path("sealed.jsonl"), sealed.out);
  }

  /// Runs a script in which `{plain}` and `{sealed}` stand for the files.
  [[nodiscard]] Outcome query(const std::string& script, const std::string& format = "csv") const {
    const std::string text = fmt::format(fmt::runtime(script), fmt::arg("plain", "'" + folder.path("plain.csv") + "'"),
                                         fmt::arg("sealed", "'" + folder.path("sealed.jsonl") + "'"));
    const bool inserts = text.find("INSERT") != std::string::npos;
    return run(Lines{"millrace", "replay", "-e", text, "--output", (inserts ? "out=" : "result=") + format + ":-"} +
               folder.flags());
  }

  KeyFolder folder;
};

}  // namespace

TEST_CASE("SQL seals and unseals, and reads a forgotten subject's values as NULL") {
  const SqlRig rig;
  const Lines sealed = split_lines(read_file(rig.folder.path("sealed.jsonl")));
  CHECK_THAT(sealed.at(0), !ContainsSubstring("ann@"));
  CHECK(rig.folder.connect().open(mr::Sealed<int>::from_text(mr::Json::parse(sealed.at(0))["age"].text())) == 41);

  const std::string select = "SELECT id, UNSEAL(email) AS email, CAST(UNSEAL(age) AS INT) + 1 AS age FROM {sealed}";
  CHECK(rig.query(select).out == "id,email,age\n1,ann@example.org,42\n2,bob@example.net,\n");
  REQUIRE(run(Lines{"millrace", "forget", "1"} + rig.folder.flags()).status == 0);
  CHECK(rig.query(select).out == "id,email,age\n1,,\n2,bob@example.net,\n");
}

TEST_CASE("An error in SQL shows no unsealed value, and a failure to unseal is never NULL") {
  const SqlRig rig;
  const auto failure = [&](const std::string& script) {
    const Outcome outcome = rig.query(script);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, !ContainsSubstring("example.org"));
    return outcome.err;
  };
  CHECK_THAT(failure("SELECT CAST(UNSEAL(email) AS INT) FROM {sealed}"), ContainsSubstring("is not shown"));
  CHECK_THAT(failure("SELECT CAST(e AS INT) FROM (SELECT a.e FROM (SELECT id, UNSEAL(email) AS e FROM {sealed}) a "
                     "JOIN {sealed} b ON a.id = b.id WHERE b.id = 1)"),
             ContainsSubstring("is not shown"));
  CHECK_THAT(failure("SELECT TRY_CAST(UNSEAL(email) AS INT) FROM {plain}"),
             ContainsSubstring("expected a sealed value"));
  CHECK_THAT(failure("SELECT SEAL(age, email) FROM {plain}"), ContainsSubstring("without a subject"));
}

TEST_CASE("SQL refuses the keyring's functions where a row could not be taken back, and for the event time") {
  const SqlRig rig;
  const std::string latest = "(SELECT id, MAX(email) AS email FROM {sealed} GROUP BY id)";
  const std::string table =
      "CREATE TABLE `out` (id BIGINT, email STRING, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'upsert-kafka', "
      "'topic' = 'out', 'key.format' = 'json', 'value.format' = 'json'); INSERT INTO `out` ";
  const Lines refused{"SELECT UNSEAL(email), COUNT(*) FROM " + latest + " GROUP BY UNSEAL(email)",
                      "SELECT SEAL(id, email) FROM " + latest,
                      table + "SELECT id, email FROM " + latest + " WHERE UNSEAL(email) IS NOT NULL"};
  for (const std::string& script : refused) {
    const Outcome outcome = rig.query(script);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, ContainsSubstring("cannot be computed for rows that change"));
  }
  CHECK_THAT(rig.query(table + "SELECT id, UNSEAL(email) FROM " + latest).out, ContainsSubstring("1,ann@example.org"));
  CHECK_THAT(rig.query("CREATE TABLE t (s STRING, ts AS TO_TIMESTAMP(UNSEAL(s)), WATERMARK FOR ts AS ts) WITH "
                       "('connector' = 'kafka', 'topic' = 't', 'format' = 'json'); SELECT * FROM t")
                 .err,
             ContainsSubstring("the event time cannot come from a sealed value"));
}

TEST_CASE("SQL in a C++ program exchanges sealed members with streams") {
  const mr::Keyring keys = mr::Keyring::in_memory();
  mr::Topology topology;
  mr::Sql sql(topology, keys);
  sql.table("purchases", topology.stream<Purchase>("purchases"));
  sql.query<Purchase>("upper", "SELECT product, cents, SEAL('bob', UPPER(UNSEAL(email))) AS email FROM purchases")
      .to("out");
  mr::TestDriver driver(topology);
  driver.input<Purchase>("purchases").pipe("a", {"tea", 1, keys.seal("ann", "ann@example.org")});
  CHECK(keys.open(driver.read<Purchase>("out").at(0).value.value_or(Purchase()).email) == "ANN@EXAMPLE.ORG");
}

TEST_CASE("No function's error quotes a value in a script that seals or unseals") {
  const SqlRig rig;
  const std::string opened = "(SELECT id, UNSEAL(email) AS e FROM {sealed})";
  const Lines scripts{
      "SELECT CAST(e AS INT) FROM (SELECT e FROM " + opened + " UNION ALL SELECT e FROM " + opened + ")",
      "SELECT CAST(MAX(e) AS INT) FROM " + opened + " GROUP BY id",
      "SELECT CAST(e AS INT), COUNT(*) FROM " + opened + " GROUP BY e",
      "SELECT CAST(x AS INT) FROM " + opened + " CROSS JOIN UNNEST(ARRAY[e]) AS u(x)",
      "SELECT SEAL(id, CAST(email AS INT)) FROM {plain}"};
  for (const std::string& script : scripts) {
    CAPTURE(script);
    CHECK_THAT(rig.query(script).err, ContainsSubstring("is not shown") && !ContainsSubstring("@example"));
  }
  CHECK_THAT(rig.query("SELECT CAST(email AS INT) FROM {plain}").err, ContainsSubstring("ann@example.org"));
}

TEST_CASE("SQL refuses to compare the results of SEAL, or to use them as keys") {
  const SqlRig rig;
  const std::string sealed = "(SELECT id, SEAL(id, email) AS e FROM {plain})";
  const Lines scripts{
      "SELECT DISTINCT SEAL(id, email) FROM {plain}",
      "SELECT e, COUNT(*) FROM " + sealed + " GROUP BY e",
      "SELECT COUNT(DISTINCT e) FROM " + sealed,
      "SELECT id FROM {sealed} WHERE email = SEAL(id, 'ann@example.org')",
      "SELECT a.id FROM " + sealed + " a JOIN {sealed} b ON a.e = b.email",
      "CREATE TABLE `out` (e STRING, PRIMARY KEY (e) NOT ENFORCED); INSERT INTO `out` SELECT e FROM " + sealed};
  for (const std::string& script : scripts) {
    CAPTURE(script);
    CHECK_THAT(rig.query(script).err, ContainsSubstring("the result of SEAL cannot be"));
  }
  CHECK(rig.query("SELECT id FROM " + sealed + " WHERE e IS NOT NULL AND UNSEAL(e) = 'bob@example.net'").out ==
        "id\n2\n");
}

TEST_CASE("A table whose rows change is sealed before its store, and a delete after forget makes no key") {
  const mr::Keyring keys = mr::Keyring::in_memory();
  const std::string tables = R"(
      CREATE TABLE users (id STRING, email STRING, hidden AS SEAL(id, email), PRIMARY KEY (id) NOT ENFORCED)
        WITH ('connector' = 'upsert-kafka', 'key.format' = 'raw', 'value.format' = 'json');
      CREATE TABLE copies (id STRING, email STRING, PRIMARY KEY (id) NOT ENFORCED)
        WITH ('connector' = 'upsert-kafka', 'key.format' = 'raw', 'value.format' = 'json');)";
  mr::Topology refused;
  CHECK_THROWS_WITH(mr::Sql(refused, keys).execute(tables + "INSERT INTO copies SELECT id, SEAL(id, email) FROM users"),
                    ContainsSubstring("Seal in a computed column"));

  mr::Topology topology;
  mr::Sql sql(topology, keys);
  sql.execute(tables + "INSERT INTO copies SELECT id, hidden FROM users");
  mr::TestDriver driver(topology);
  driver.pipe_bytes("users", "ann", R"({"id":"ann","email":"ann@example.org"})");
  const std::string copy = mr::Json::parse(driver.table<std::string>("copies").at("ann"))["email"].text();
  CHECK(keys.open(mr::Sealed<std::string>::from_text(copy)) == "ann@example.org");
  CHECK(keys.forget("ann") == 1);
  driver.pipe_bytes("users", "ann", std::nullopt);
  CHECK(driver.table<std::string>("copies").empty());
  CHECK(keys.forget("ann") == 0);
}

TEST_CASE("With --dead-letter-origin-only, neither a dead letter nor the log quotes a value") {
  const SqlRig rig;
  const auto said = [&](const std::string& type) {
    const std::string script = fmt::format(
        "CREATE TABLE t (email {}) WITH ('connector' = 'kafka', 'format' = 'json'); SELECT CAST(email AS INT) FROM t",
        type);
    const Outcome outcome = run({"millrace", "replay", "-e", script, "--input", "t=" + rig.folder.path("in.jsonl"),
                                 "--on-bad-record", "dead-letter", "--dead-letter-origin-only"});
    return outcome.out + outcome.err;
  };
  write_file(rig.folder.path("in.jsonl"), "{\"email\":\"ann@example.org\"}\n");
  CHECK_THAT(said("INT"), ContainsSubstring("field 'email' cannot be read") && !ContainsSubstring("ann@"));
  CHECK_THAT(said("STRING"), ContainsSubstring(R"("..." is not)") && !ContainsSubstring("ann@"));
}

TEST_CASE("A mistyped option of SQL shows no password") {
  for (const std::string option : {"'password' 'S3CRET'", "'password'=\"S3CRET\"", "'pasword'='S3CRET'",
                                   "'password'=S3CRET", "password='S3CRET'", "'password = 'S3CRET', 'a' = 'b"}) {
    CAPTURE(option);
    mr::Topology topology;
    CHECK_THROWS_WITH(mr::Sql(topology).execute("CREATE TABLE t (k STRING) WITH (" + option + ")"),
                      ContainsSubstring("******") && !ContainsSubstring("S3CRET"));
  }
}

TEST_CASE("Two tables of SQL cannot share a search index") {
  const std::string rest =
      " (k STRING, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'opensearch', 'hosts' = 'http://127.0.0.1:1', "
      "'index' = 'i');";
  mr::Topology topology;
  CHECK_THROWS_WITH(mr::Sql(topology).execute("CREATE TABLE a" + rest + "CREATE TABLE b" + rest),
                    ContainsSubstring("table 'a' has the index 'i' too"));
}
