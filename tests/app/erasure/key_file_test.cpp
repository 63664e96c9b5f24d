// Tests keys in a file, and the commands that use them.
#include <millrace/connectors/keyring/key_file.hpp>
#include <millrace/connectors/keyring/key_store.hpp>
#include <millrace/feed.hpp>

#include "app/erasure/keys.hpp"
#include "support/cluster.hpp"

TEST_CASE("Forgetting overwrites a key in its file, and other users of the file learn of it") {
  const KeyFolder folder;
  const mr::Keyring first = folder.connect();
  const mr::Keyring second = folder.connect();
  const auto ann = first.seal("ann", "ann@example.org");
  const std::string line_of_ann = read_file(folder.key_file);
  const auto bob = second.seal("bob", "bob@example.org");
  CHECK(second.open(ann) == "ann@example.org");
  REQUIRE_THAT(read_file(folder.key_file), ContainsSubstring(line_of_ann));

  const Outcome outcome = run(Lines{"window_stats", "forget", "ann", "nobody"} + folder.flags());
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.out, ContainsSubstring("'ann' is forgotten: destroyed 1 key in key file") &&
                              ContainsSubstring("'nobody' has no key"));
  CHECK_THAT(read_file(folder.key_file), !ContainsSubstring(line_of_ann));
  for (const mr::Keyring& keys : {first, second, folder.connect()}) {
    CHECK(keys.open(ann) == std::nullopt);
    CHECK(keys.open(bob) == "bob@example.org");
  }
}

TEST_CASE("A key file survives a crash in the middle of a line, and any other damage is an error") {
  const KeyFolder folder;
  const auto ann = folder.connect().seal("ann", "a");
  const std::string line = read_file(folder.key_file);
  write_file(folder.key_file, line + line.substr(0, 50));
  const auto bob = folder.connect().seal("bob", "b");
  CHECK(folder.connect().open(ann) == "a");
  CHECK(folder.connect().open(bob) == "b");

  CHECK_THROWS_WITH(mr::connect_keyring({.master_key_file = folder.other_master, .key_file = folder.key_file}),
                    ContainsSubstring("The master key opens no record"));
  CHECK_THROWS_WITH(mr::connect_keyring({.master_key_file = folder.master, .key_file = folder.other_master}),
                    ContainsSubstring("is not a key"));
  CHECK_THROWS_WITH(mr::connect_keyring({.master_key_file = folder.key_file, .key_file = folder.key_file}),
                    ContainsSubstring("is not a master key"));

  std::string damaged = read_file(folder.key_file);
  damaged[60] = damaged[60] == 'A' ? 'B' : 'A';
  write_file(folder.key_file, damaged);
  CHECK_THROWS_WITH(folder.connect(), ContainsSubstring("It is damaged"));
  write_file(folder.key_file, "");
  CHECK_THROWS_WITH(folder.connect().open(ann), ContainsSubstring("has no record"));
  std::filesystem::remove(folder.key_file);
  CHECK_THROWS_WITH(folder.connect(), ContainsSubstring("create an empty file"));
}

TEST_CASE("A program with a keyring refuses to start without its keys, and window_stats needs none") {
  const KeyFolder folder;
  const std::string file = folder.path("purchases.csv");
  mr::Feed feed({.topic = "purchases", .file = file});
  feed.write("a", Purchase{"tea", 900, folder.connect().seal("ann", "ann@example.org")}, {}, mr::json<Purchase>());
  feed.finish();
  const Lines replay{"sealed_purchases", "replay", "--input", "purchases=" + file};
  CHECK_THAT(run(replay + folder.flags()).out, ContainsSubstring(R"("value":"example.org")"));

  const auto refusal = [](const Lines& words) {
    const Outcome outcome = run(words);
    CHECK(outcome.status == 2);
    return outcome.err;
  };
  CHECK_THAT(refusal(replay), ContainsSubstring("--master-key-file"));
  CHECK_THAT(refusal(replay + Lines{"--master-key-file", folder.master}), ContainsSubstring("--key-file"));
  CHECK_THAT(refusal(Lines{"sealed_purchases", "forget"} + folder.flags()), ContainsSubstring("the id of a subject"));
  CHECK(run({"sealed_purchases", "describe"}).status == 0);

  const Outcome stats = run({"window_stats", "replay", "--input", "events=" + file, "--time-field", "cents",
                             "--time-format", "epoch-seconds", "--key-field", "product", "--window", "tumbling:1h"});
  CHECK_THAT(stats.out, ContainsSubstring(R"("key":"tea")") && ContainsSubstring(R"("count":1)"));
}

TEST_CASE("The keys and the sealed values of format 1 still open") {
  const KeyFolder folder;
  const std::filesystem::path fixture = MILLRACE_FORMATS_DIRECTORY "/sealed-1";
  write_file(folder.key_file, read_file(fixture / "keys"));
  const mr::Keyring keys = folder.connect();
  std::vector<std::optional<std::string>> emails;
  for (Purchase purchase; const std::string& line : split_lines(read_file(fixture / "purchases.jsonl"))) {
    mr::json<Purchase>().read({line}, purchase);
    emails.push_back(keys.open(purchase.email));
  }
  CHECK(emails == std::vector<std::optional<std::string>>{std::nullopt, "bob@example.net", "bob@example.net"});
  std::ignore = keys.seal("c2", "This subject has a key already.");
  CHECK(read_file(folder.key_file) == read_file(fixture / "keys"));
}

TEST_CASE("The command forget succeeds only if it has destroyed a key, and refuses two places for the keys") {
  const KeyFolder folder;
  const auto ann = folder.connect().seal("ann", "a");
  const Lines forget = Lines{"millrace", "forget", "ann"} + folder.flags();
  for (const Lines& flags : {Lines{"--brokers", test_brokers()}, Lines{"--key-topic", "other"}}) {
    const Outcome refused = run(forget + flags);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, ContainsSubstring("only one of them"));
  }
  CHECK(folder.connect().open(ann) == "a");
  CHECK(run(forget).status == 0);
  const Outcome repeated = run(forget);
  CHECK(repeated.status == 3);
  CHECK_THAT(repeated.out, ContainsSubstring("none was destroyed") && !ContainsSubstring("overwritten"));
}

TEST_CASE("No output overwrites a file of keys, and no message shows the master key") {
  const KeyFolder folder;
  write_file(folder.path("in.csv"), "id\n1\n");
  const Lines replay{"millrace", "replay", "-e", "SELECT SEAL(id, id) FROM '" + folder.path("in.csv") + "'"};
  for (const std::string& file : {folder.master, folder.key_file}) {
    const std::string before = read_file(file);
    for (const Lines& flags : {Lines{"--output", "result=jsonl:" + file}, Lines{"--report", file}}) {
      CHECK_THAT(run(replay + folder.flags() + flags).err, ContainsSubstring("would overwrite the keys"));
      CHECK(read_file(file) == before);
    }
  }
  const std::string key = read_file(folder.other_master);
  CHECK_THAT(run(replay + Lines{"--master-key-file", key, "--key-file", folder.key_file}).err,
             ContainsSubstring("the key itself") && !ContainsSubstring(key));
}

TEST_CASE("A destroyed key stays destroyed if its record comes again, and the next forget removes that record") {
  const KeyFolder folder;
  const auto ann = folder.connect().seal("ann", "a");
  const std::string line = read_file(folder.key_file);
  REQUIRE(folder.connect().forget("ann") == 1);
  write_file(folder.key_file, read_file(folder.key_file) + line);
  CHECK(folder.connect().open(ann) == std::nullopt);
  CHECK(folder.connect().forget("bob") == 0);
  CHECK_THAT(read_file(folder.key_file), !ContainsSubstring(line));
  CHECK(folder.connect().open(ann) == std::nullopt);
}

TEST_CASE("No key is made beyond the limit, and the existing keys still seal") {
  namespace keyring = mr::detail::keyring;
  const KeyFolder folder;
  keyring::KeyStore store(keyring::open_key_file(folder.key_file), keyring::read_master_key(folder.master), 1);
  std::ignore = store.seal("ann", "1");
  CHECK_THROWS_WITH(store.seal("bob", "2"), ContainsSubstring("the limit of 1 keys"));
  CHECK_THAT(store.seal("ann", "3"), ContainsSubstring("sealed:"));
}

TEST_CASE("A key that is destroyed during a slow read of the keys is not used after that read") {
  namespace keyring = mr::detail::keyring;
  struct SlowLog final : keyring::KeyLog {
    [[nodiscard]] std::string name() const override { return file->name(); }
    void read_new(const Visit& visit) override {
      file->read_new(visit);
      // Each call of `forget` lasts as long as a read stays fresh.
      if (++reads <= 2) other.forget(reads == 1 ? "nobody" : "ann");
    }
    void append(std::string_view id, std::string_view stored) override { file->append(id, stored); }
    std::string purge(std::string_view id, std::string_view filler) override { return file->purge(id, filler); }

    std::unique_ptr<keyring::KeyLog> file;
    mr::Keyring other;
    int reads = 0;
  };
  const KeyFolder folder;
  const auto ann = folder.connect().seal("ann", "a");
  auto log = std::make_unique<SlowLog>();
  log->file = keyring::open_key_file(folder.key_file);
  log->other = folder.connect();
  const mr::Keyring keys;
  keys.connect(std::make_unique<keyring::KeyStore>(std::move(log), keyring::read_master_key(folder.master)));
  CHECK(keys.open(ann) == std::nullopt);
}
