// Tests keys in a topic, on real brokers.
#include <csignal>
#include <set>
#include <thread>

#include <fmt/format.h>

#include <millrace/connectors/keyring/key_record.hpp>
#include <millrace/feed.hpp>

#include "app/erasure/keys.hpp"
#include "support/broker.hpp"
#include "support/cluster.hpp"

namespace {

struct KeyTopicRig {
  explicit KeyTopicRig(const std::string& brokers = test_brokers()) : cluster(brokers) {}

  [[nodiscard]] mr::KeyringOptions options() const {
    return {.master_key_file = folder.master, .brokers = cluster.settings.brokers, .key_topic = topic};
  }
  [[nodiscard]] mr::Keyring connect() const { return mr::connect_keyring(options()); }
  [[nodiscard]] mr::Keyring create() const {
    mr::KeyringOptions creating = options();
    creating.create_like = model;
    return mr::connect_keyring(creating);
  }
  [[nodiscard]] Lines flags() const {
    return {"--brokers", cluster.settings.brokers, "--master-key-file", folder.master, "--key-topic", topic};
  }

  KeyFolder folder;
  Cluster cluster;
  std::string model = cluster.create("model", 1);
  std::string topic = cluster.name("keys");
};

// Returns the files below a directory that have these bytes. The broker may remove a file during the search.
Lines files_with(const std::filesystem::path& directory, const std::string& bytes) {
  Lines found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    std::error_code gone;
    // An index holds only offsets and times, and is a sparse file of 10 MB.
    if (!entry.is_regular_file(gone) || entry.path().string().find("index") != std::string::npos) continue;
    if (read_file(entry.path()).find(bytes) != std::string::npos) found.push_back(entry.path());
  }
  return found;
}

// Returns each key's last value in a topic.
std::map<std::string, std::string> rows_of(Cluster& cluster, const std::string& topic) {
  std::map<std::string, std::string> rows;
  for (const Cluster::Message& message : cluster.read(topic))
    rows[message.key.value_or("")] = message.value.value_or("");
  return rows;
}

// Returns the error's message, or an empty string if the value opens. The value must not be absent.
std::string failure_to_open(const mr::Keyring& keys, const mr::Sealed<std::string>& sealed) try {
  const bool is_present = keys.open(sealed).has_value();
  REQUIRE(is_present);
  return "";
} catch (const mr::Error& error) {
  return error.what();
}

// The cleaner looks for work every 15 s by default, and keeps replaced files for a minute.
Lines quick_cleaner() { return {"log.cleaner.backoff.ms=200", "log.segment.delete.delay.ms=200"}; }

}  // namespace

TEST_CASE("After forget and compaction, no file has the plain text or the key, and a replay has the same totals") {
  const Broker broker({}, quick_cleaner());
  KeyTopicRig rig(broker.address());
  const mr::detail::TemporaryDirectory state;
  // Compression could hide bytes from the search.
  const std::string uncompressed = "compression.type=none";
  Process worker(Lines{"sealed_purchases", "run", "--create-topics", "--partitions", "2", "--state-dir", state.path(),
                       "--topic-config", "max.compaction.lag.ms=8000", "-X", uncompressed} +
                 rig.flags());
  REQUIRE(worker.says("is running as"));

  // Two producers meet Ann at the same moment, so that she has two keys.
  const std::string plain = "ann.private.name";
  std::vector<mr::Sealed<std::string>> of_ann;
  const std::array<mr::Keyring, 2> producers{rig.connect(), rig.connect()};
  const auto bob = producers[0].seal("bob", "bob@example.net");
  REQUIRE(producers[1].open(bob) == "bob@example.net");
  std::string subject;
  for (int attempt = 0; of_ann.empty() || key_id_of(of_ann[0]) == key_id_of(of_ann[1]); ++attempt) {
    REQUIRE(attempt < 20);
    subject = fmt::format("subject-ann-{}", attempt);
    of_ann = {producers[0].seal(subject, plain + "@example.org"), producers[1].seal(subject, plain + "@example.org")};
  }
  mr::Feed feed({.topic = "purchases", .brokers = broker.address(), .kafka = {uncompressed}});
  const auto buy = [&](const Purchase& purchase) {
    feed.write("order", purchase, std::chrono::time_point_cast<mr::Duration>(std::chrono::system_clock::now()),
               mr::json<Purchase>());
    feed.flush();
  };
  for (const Purchase& purchase : {Purchase{"green-tea", 900, of_ann[0]}, Purchase{"green-tea", 400, bob},
                                   Purchase{"jam", 300, bob}, Purchase{"mug", 700, of_ann[1]}})
    buy(purchase);
  using Rows = std::map<std::string, std::string>;
  const auto providers_become = [&](const Rows& rows) {
    return eventually([&] { return rows_of(rig.cluster, "providers") == rows; });
  };
  REQUIRE(providers_become({{"green-tea", "example.org"}, {"jam", "example.net"}, {"mug", "example.org"}}));
  const auto replayed = [&](const std::string& topic) {
    const Outcome outcome = run(Lines{"sealed_purchases", "replay"} + rig.flags());
    REQUIRE(outcome.status == 0);
    Rows rows;
    for (const std::string& line : split_lines(outcome.out)) {
      const mr::Json record = mr::Json::parse(line);
      if (record["topic"].text() == topic) rows[record["key"].text()] = record["value"].text();
    }
    return rows;
  };
  const Rows totals = replayed("revenue");
  CHECK(totals == Rows{{"green-tea", "1300"}, {"jam", "300"}, {"mug", "700"}});

  // The search finds what is there: the wrapped keys, a plain field, and the sealed text.
  const Rows records = rows_of(rig.cluster, rig.topic);
  Lines secrets{plain, subject};
  Lines wrapped;
  for (const auto& sealed : of_ann) {
    namespace keyring = mr::detail::keyring;
    keyring::KeyId id{};
    key_id_of(sealed).copy(id.data(), id.size());
    const std::string& stored = wrapped.emplace_back(records.at(key_id_of(sealed)));
    REQUIRE(files_with(broker.data_directory(), stored).size() == 1);
    const keyring::KeyRecord record =
        keyring::unwrap(keyring::read_master_key(rig.folder.master), id, stored).value_or(keyring::KeyRecord());
    REQUIRE_FALSE(record.is_destroyed);
    secrets.emplace_back(keyring::view_of(record.key.bytes));
    secrets.emplace_back(keyring::view_of(record.subject));
  }
  CHECK_FALSE(files_with(broker.data_directory(), "green-tea").empty());
  CHECK(files_with(broker.data_directory(), of_ann[0].text()).size() >= 3);  // The input, the frame and the changelog.
  for (const std::string& secret : secrets) CHECK(files_with(broker.data_directory(), secret).empty());

  const Outcome forgotten = run(Lines{"sealed_purchases", "forget", subject} + rig.flags());
  REQUIRE_THAT(forgotten.out, ContainsSubstring("destroyed 2 keys in key topic") && ContainsSubstring("within 8s"));
  for (const mr::Keyring& keys : producers) CHECK(keys.open(of_ann[0]) == std::nullopt);

  // Nothing more is written to the key topic, and Kafka must compact it all the same.
  for (const std::string& stored : wrapped)
    CHECK(eventually([&] { return files_with(broker.data_directory(), stored).empty(); }));
  CHECK(files_with(broker.data_directory(), records.at(key_id_of(bob))).size() == 1);
  CHECK(replayed("revenue") == totals);
  CHECK(replayed("providers") == Rows{{"green-tea", "unknown"}, {"jam", "example.net"}, {"mug", "unknown"}});

  // The running worker opens what it has stored, and finds it absent.
  buy({"green-tea", 1000, of_ann[1]});
  CHECK(providers_become({{"green-tea", "unknown"}, {"jam", "example.net"}, {"mug", "example.org"}}));
  CHECK(worker.stop(SIGTERM) == 0);
  CHECK_FALSE(files_with(state.path(), of_ann[1].text().substr(40, 40)).empty());
  for (const std::string& secret : secrets + wrapped) {
    CHECK(files_with(broker.data_directory(), secret).empty());
    CHECK(files_with(state.path(), secret).empty());
    CHECK(worker.err().find(secret) == std::string::npos);
  }
}

TEST_CASE("Keys that processes make for one subject at once all survive compaction") {
  const Broker broker({}, quick_cleaner());
  KeyTopicRig rig(broker.address());
  rig.cluster.create("keys", 1, {{"cleanup.policy", "compact"}, {"max.compaction.lag.ms", "500"}});
  constexpr int subjects = 100;
  const std::array<mr::Keyring, 2> processes{rig.connect(), rig.connect()};
  std::array<std::vector<mr::Sealed<std::string>>, 4> sealed;
  {
    std::array<std::jthread, 4> threads;
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      threads[thread] = std::jthread([&, thread] {
        for (int subject = 0; subject < subjects; ++subject)
          sealed[thread].push_back(processes[thread % 2].seal(std::to_string(subject), std::to_string(subject)));
      });
    }
  }
  CHECK(rig.cluster.read(rig.topic).size() > subjects);
  CHECK(sealed[0].size() == subjects);
  const std::string destroyed = rows_of(rig.cluster, rig.topic).at(key_id_of(sealed[0][0]));
  CHECK(processes[0].forget("0") >= 1);
  REQUIRE(eventually([&] { return files_with(broker.data_directory(), destroyed).empty(); }));

  const mr::Keyring reader = rig.connect();
  for (const auto& values : sealed) {
    CHECK(reader.open(values[0]) == std::nullopt);
    for (int subject = 1; subject < subjects; ++subject) CHECK(reader.open(values[subject]) == std::to_string(subject));
  }
}

TEST_CASE("A live query unseals only where it says so, and its late rows and exported state stay sealed") {
  KeyTopicRig rig;
  const mr::Keyring keys = rig.create();
  const std::string input = rig.cluster.create("in", 1);
  const std::string script = fmt::format(R"(
      CREATE TABLE t (email STRING, ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts)
        WITH ('connector' = 'kafka', 'topic' = '{0}', 'format' = 'json', 'late.topic' = '{0}-late');
      CREATE TABLE o (email STRING) WITH ('connector' = 'kafka', 'topic' = '{0}-out', 'format' = 'json');
      INSERT INTO o SELECT UNSEAL(MAX(email)) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR)
        GROUP BY window_start, window_end)",
                                         input);
  const Lines flags = Lines{"-e", script, "--app-id", input, "--idle-timeout", "never"} + rig.flags();
  Process worker(Lines{"millrace", "run", "--create-topics", "--state-dir", rig.folder.path("state")} + flags);
  REQUIRE(worker.says("is running as"));
  const auto send = [&](const std::string& name, const std::string& hour) {
    const std::string sealed = keys.seal(name, name + "@example.org").text();
    rig.cluster.produce(input,
                        {{.value = fmt::format(R"({{"email":"{}","ts":"2026-04-10T{}:00:00Z"}})", sealed, hour)}});
    return sealed;
  };
  send("ann", "09");
  const std::string in_open_window = send("bob", "11");
  const std::string late = send("eve", "08");
  CHECK(eventually([&] { return rig.cluster.values(input + "-out") == Lines{R"({"email":"ann@example.org"})"}; }));
  REQUIRE(eventually([&] { return rig.cluster.values(input + "-late").size() == 1; }));
  CHECK_THAT(rig.cluster.values(input + "-late").front(), ContainsSubstring(late) && !ContainsSubstring("eve@"));
  CHECK(worker.stop(SIGTERM) == 0);
  const Outcome exported = run(Lines{"millrace", "state", "export"} + flags);
  CHECK_THAT(exported.out + exported.err, ContainsSubstring(in_open_window) && !ContainsSubstring("bob@"));
}

TEST_CASE("A reader opens a value at once, although it has not seen its key yet") {
  const KeyTopicRig rig;
  const mr::Keyring writer = rig.create();
  const mr::Keyring reader = rig.connect();
  for (int number = 0; number < 30; ++number) CHECK(reader.open(writer.seal(std::to_string(number), number)) == number);
}

TEST_CASE("A key topic that is missing, or that could lose or keep keys, is refused") {
  KeyTopicRig rig;
  CHECK_THROWS_WITH(rig.connect(), ContainsSubstring("does not exist"));
  const Outcome outcome = run(Lines{"millrace", "forget", "ann"} + rig.flags());
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, ContainsSubstring("does not exist"));

  rig.topic = rig.cluster.create("plain", 1);
  CHECK_THROWS_WITH(rig.create(), ContainsSubstring("cleanup.policy=delete"));
  rig.topic = rig.cluster.create("both", 1, {{"cleanup.policy", "compact,delete"}});
  CHECK_THROWS_WITH(rig.connect(), ContainsSubstring("Check that --key-topic"));
  rig.topic = rig.cluster.create("lazy", 1, {{"cleanup.policy", "compact"}});
  CHECK_THROWS_WITH(rig.connect(), ContainsSubstring("has no max.compaction.lag.ms"));
  rig.topic = rig.cluster.create("wide", 2, {{"cleanup.policy", "compact"}, {"max.compaction.lag.ms", "60000"}});
  CHECK_THROWS_WITH(rig.connect(), ContainsSubstring("must have one"));

  rig.topic = rig.cluster.create("slow", 1, {{"cleanup.policy", "compact"}, {"max.compaction.lag.ms", "86400000"}});
  CHECK_THROWS_WITH(rig.connect(), ContainsSubstring("Set segment.ms=5000"));
}

TEST_CASE("A wrong master key, a foreign record, a tombstone or a new topic never looks like forgetting") {
  KeyTopicRig rig;
  const mr::Keyring running = rig.create();
  const auto ann = running.seal("ann", "a");
  const auto bob = running.seal("bob", "b");
  mr::KeyringOptions wrong = rig.options();
  wrong.master_key_file = rig.folder.other_master;
  CHECK_THROWS_WITH(mr::connect_keyring(wrong), ContainsSubstring("The master key opens no record"));

  // A valid record does not count under another key's id.
  rig.cluster.produce(rig.topic, {{key_id_of(ann), rows_of(rig.cluster, rig.topic).at(key_id_of(bob))}});
  CHECK_THROWS_WITH(rig.connect(), ContainsSubstring("It is damaged"));
  rig.cluster.produce(rig.topic, {{key_id_of(ann), std::nullopt}});
  CHECK_THROWS_WITH(rig.connect().open(ann), ContainsSubstring("has no record"));
  CHECK(rig.connect().open(bob) == "b");

  rig.cluster.admin.remove({rig.topic});
  CHECK_THROWS_WITH(rig.create().open(bob), ContainsSubstring("has no record"));
  CHECK(eventually([&] { return failure_to_open(running, bob).find("has been deleted") != std::string::npos; }));
}

TEST_CASE("No key is used during an outage, and a worker that is making keys waits it out", "[slow]") {
  Broker broker;
  KeyTopicRig rig(broker.address());
  const mr::Keyring keys = rig.create();
  const auto ann = keys.seal("ann", "ann@example.org");
  constexpr std::size_t subjects = 20'000;
  std::vector<Cluster::Message> messages(subjects);
  for (std::size_t id = 0; id < subjects; ++id) messages[id].value = fmt::format(R"({{"id":{}}})", id);
  const std::string input = rig.cluster.create("in", 1);
  rig.cluster.produce(input, messages);
  const std::string script = fmt::format(R"(
      CREATE TABLE t (id INT) WITH ('connector' = 'kafka', 'topic' = '{}', 'format' = 'json');
      CREATE TABLE o (s STRING) WITH ('connector' = 'kafka', 'topic' = 'out', 'format' = 'json');
      INSERT INTO o SELECT SEAL(id, id) FROM t)",
                                         input);
  Process worker(Lines{"millrace", "run", "-e", script, "--create-topics", "--on-bad-record", "dead-letter",
                       "--state-dir", rig.folder.path("state")} +
                 rig.flags());
  REQUIRE(
      eventually([&] { return rig.cluster.admin.offset({rig.topic, 0}, mr::detail::kafka::Admin::End::high) > 1000; }));

  broker.stop(SIGKILL);
  CHECK(eventually([&] { return failure_to_open(keys, ann).starts_with("cannot read key topic"); }));
  CHECK(worker.says("going back to the last commit"));
  broker.start();
  REQUIRE(eventually([&] { return failure_to_open(keys, ann).empty(); }));
  REQUIRE(eventually([&] { return rig.cluster.values("out").size() >= subjects; }, std::chrono::minutes(3)));
  CHECK(worker.stop(SIGTERM) == 0);

  const mr::Keyring reader = rig.connect();
  const Lines values = rig.cluster.values("out");
  std::set<std::optional<int>> opened;
  for (const std::string& value : values)
    opened.insert(reader.open(mr::Sealed<int>::from_text(mr::Json::parse(value)["s"].text())));
  CHECK(values.size() == subjects);
  CHECK(opened.size() == subjects);
  CHECK_FALSE(opened.contains(std::nullopt));
}
