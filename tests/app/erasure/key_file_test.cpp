// Tests keys in a file, and the commands that use them.
#include <millrace/feed.hpp>

#include "app/erasure/keys.hpp"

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
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("'ann' is forgotten") && ContainsSubstring("'nobody' has no key"));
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
