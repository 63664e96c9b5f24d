#include <csignal>
#include <cstdio>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "fixture.hpp"

namespace files_test {
namespace {

using namespace millrace;
using namespace millrace::detail;
namespace fs = std::filesystem;

std::string written(const std::string& prefix, const Strings& values) {
  Folder folder;
  FileTopics topics({.outputs = {"t=" + prefix + folder.path("out")}});
  for (const std::string& value : values) topics.output("t").write({.value = value});
  topics.finish();
  return folder.get("out");
}

/// Sends standard output to the end of a file for as long as it lives.
class Captured {
 public:
  explicit Captured(const std::string& path) {
    std::fflush(stdout);
    const boost::scope::unique_fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
    ::dup2(file.get(), STDOUT_FILENO);
  }
  ~Captured() { ::dup2(before_.get(), STDOUT_FILENO); }

 private:
  boost::scope::unique_fd before_{::dup(STDOUT_FILENO)};
};

/// Makes writes fail as on a full disk, once a file has this many bytes.
class SizeLimit {
 public:
  explicit SizeLimit(rlim_t bytes) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{.rlim_cur = bytes, .rlim_max = before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~SizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

TEST_CASE("An output that cannot be used is refused at the start, and nothing is left behind") {
  Folder folder;
  const std::string input = folder.put("in.jsonl", "1\n");
  fs::create_symlink("in.jsonl", folder.path("soft.jsonl"));
  fs::create_hard_link(input, folder.path("hard.jsonl"));
  fs::create_symlink("new.csv", folder.path("dangling.csv"));
  const Strings before = folder.names();
  const auto of = [&](const std::string& second) {
    return refusal({.inputs = {"in=" + input}, .outputs = {"a=" + folder.path("new.csv"), second}});
  };
  for (const char* const name : {"in.jsonl", "./in.jsonl", "soft.jsonl", "hard.jsonl"}) {
    CHECK_THAT(of("b=" + folder.path(name)), ContainsSubstring("is also the input of topic in"));
  }
  for (const char* const name : {"new.csv", "./new.csv", "dangling.csv"}) {
    CHECK_THAT(of("b=" + folder.path(name)), ContainsSubstring("is also the output of topic a"));
  }
  CHECK_THAT(of("a=" + folder.path("other.csv")), ContainsSubstring("topic a is given two outputs"));
  CHECK_THAT(of("b=" + folder.path("no/b.csv")), ContainsSubstring("create its directory"));
  CHECK_THAT(of("b=" + folder.path("")), ContainsSubstring("name a file in it"));
  CHECK_THAT(of("b=" + folder.path("b.xlsx")), ContainsSubstring("records: or table:"));
  CHECK_THAT(of("b"), ContainsSubstring("write --output TOPIC=FILE"));
  CHECK(folder.names() == before);
  CHECK(refusal({.outputs = {"a=/dev/null", "b=csv:/dev/null"}}) == "accepted");
}

TEST_CASE("A JSON Lines file gets the values alone") {
  Folder folder;
  FileTopics topics({.outputs = {"t=" + folder.path("a.jsonl"), "empty=" + folder.path("b.csv")}});
  CHECK(topics.output_names() == Strings{"t", "empty"});
  OutputTopic& topic = topics.output("t");
  CHECK(topic.traits().value_form == Form::line);
  topic.write({.key = "k", .value = "{\"a\":1}"});
  topic.write({.key = "k", .tombstone_json = "{\"key\":\"k\"}"});
  topics.finish();
  CHECK(folder.get("a.jsonl") == "{\"a\":1}\n{\"key\":\"k\"}\n");
  CHECK(folder.names() == Strings{"a.jsonl", "b.csv"});
  CHECK(folder.get("b.csv").empty());
}

TEST_CASE("A table in a JSON Lines file keeps its keys, times and deletes") {
  Folder folder;
  FileTopics topics({.outputs = {"t=" + folder.path("a.jsonl")}});
  topics.output("t").write({.key = "\"k\"", .value = "3", .time = time_at(1500), .is_row = true});
  topics.output("t").write({.key = "\"k\"", .is_row = true});
  topics.finish();
  CHECK(folder.get("a.jsonl") == R"({"key":"k","time":"1970-01-01T00:00:01.500Z","value":3}
{"key":"k","time":null,"value":null}
)");
}

TEST_CASE("Topics without an output share standard output as whole records: lines") {
  Folder folder;
  const std::array<Header, 3> headers{{{"a", "x\"\n"}, {"a", std::nullopt}, {"b", "\xFF"}}};
  const std::string long_value(5000, '1');
  std::string expected = R"(earlier
{"topic":"t","key":"k","time":"1970-01-01T00:00:01.500Z","value":{ },"headers":{"a":"x\"\n","a":null,"b":{"base64":"/w=="}}}
)";
  {
    const Captured captured(folder.put("stdout", "earlier\n"));
    FileTopics topics({.outputs = {"v=/dev/stdout"}});
    topics.output("t").write({.key = "\"k\"", .value = "{\n}", .time = time_at(1500), .headers = headers});
    for (int i = 0; i < 100; ++i) {
      topics.output("u").write({});
      topics.output("v").write({.value = long_value});
      expected += "{\"topic\":\"u\",\"key\":null,\"time\":null,\"value\":null}\n" + long_value + '\n';
    }
    topics.finish();
  }
  CHECK(folder.get("stdout") == expected);
}

TEST_CASE("Standard output that leads to an input file is refused") {
  Folder folder;
  const std::string input = folder.put("a.jsonl", "1\n");
  std::string message;
  {
    const Captured captured(input);
    message = refusal({.inputs = {"in=" + input}, .outputs = {"t=-"}});
  }
  CHECK_THAT(message, ContainsSubstring("standard output, the output of topic t, is also the input"));
}

TEST_CASE("An output takes its name only when all are whole") {
  Folder folder;
  fs::permissions(folder.put("a.jsonl", "earlier\n"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("a.jsonl", folder.path("link.jsonl"));
  std::optional<FileTopics> topics;
  topics.emplace(FileTopics::Options{.outputs = {"a=" + folder.path("link.jsonl"), "b=" + folder.path("b.jsonl")}});
  topics->output("a").write({.value = "1"});
  topics->output("b").write({.value = std::string(2000, '2')});
  CHECK(std::ranges::count_if(folder.names(), [](const auto& name) { return name.ends_with(".partial"); }) == 2);

  SECTION("a replay that ends replaces the file behind the link, and keeps its permissions") {
    topics->finish();
    topics.reset();
    CHECK(folder.names() == Strings{"a.jsonl", "b.jsonl", "link.jsonl"});
    CHECK(folder.get("a.jsonl") == "1\n");
    CHECK(fs::status(folder.path("a.jsonl")).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
    return;
  }
  SECTION("a replay that fails leaves what was there") {}
  SECTION("so does a later output that cannot be written") {
    const auto finish = [&] {
      const SizeLimit limit(1000);
      topics->finish();
    };
    CHECK_THROWS_WITH(finish(), ContainsSubstring("b.jsonl") && ContainsSubstring("make room"));
  }
  topics.reset();
  CHECK(folder.names() == Strings{"a.jsonl", "link.jsonl"});
  CHECK(folder.get("a.jsonl") == "earlier\n");
}

TEST_CASE("A named pipe is written in place, and closing it is an error rather than a signal") {
  Folder folder;
  REQUIRE(::mkfifo(folder.path("pipe").c_str(), 0600) == 0);
  boost::scope::unique_fd reader(::open(folder.path("pipe").c_str(), O_RDONLY | O_NONBLOCK));
  FileTopics topics({.outputs = {"t=" + folder.path("pipe")}});
  topics.output("t").write({.value = "12"});
  topics.flush();
  std::string received(3, '?');
  CHECK(::read(reader.get(), received.data(), received.size()) == 3);
  CHECK(received == "12\n");
  reader.reset();
  topics.output("t").write({.value = "3"});
  CHECK_THROWS_WITH(topics.finish(), ContainsSubstring("closed the pipe"));
  CHECK(folder.names() == Strings{"pipe"});
}

TEST_CASE("CSV has a dotted column for every member of any row") {
  CHECK(written("csv:",
                {R"({"k":null,"v":null,"m":{},"n":1.50})", R"({"v":{"a":[1,"x"],"b":{"c":true}},"m":{"x":1e400}})",
                 "null", R"({"n":12345678901234567890123 ,"e":{}})"}) ==
        "k,n,v.a,v.b.c,m.x,e\n"
        ",1.50,,,,\n"
        ",,\"[1,\"\"x\"\"]\",true,1e400,\n"
        ",,,,,\n"
        ",12345678901234567890123,,,,{}\n");
  CHECK(written("csv:", {"7", R"("a\nb")", "null", "[]"}) == "value\n7\n\"a\nb\"\n\"\"\n[]\n");
  CHECK(written("csv:", {"null"}) == "value\n\"\"\n");
  CHECK(written("tsv:", {R"({"a":1})", R"({"a":{"b":" x"}})"}) == "a\ta.b\n1\t\n\t\" x\"\n");
  CHECK(written("csv:", {R"({"a.b":1,"a":{"b":2}})"}) == "a.b,a.b (2)\n1,2\n");
}

TEST_CASE("Text that a spreadsheet would run stays text, and numbers stay numbers") {
  CHECK(written("csv:", {R"({"=h":"=1+1","b":"+A1","c":"-1+2","d":"@x","e":"\tx","f":"\r","g":"a;=1","h":"-"})"}) ==
        "'=h,b,c,d,e,f,g,h\n'=1+1,'+A1,'-1+2,'@x,\"'\tx\",\"'\r\",\"a;=1\",'-\n");
  CHECK(written("csv:", {"-5", "-1.5E-3", R"("-5")", R"("+.5e3")", R"("-e3")", R"("a=b")"}) ==
        "value\n-5\n-1.5E-3\n-5\n+.5e3\n'-e3\na=b\n");
}

TEST_CASE("A column that comes with the last of many rows is in the header") {
  Strings values(20'000, R"({"a":"some text"})");
  values.emplace_back(R"({"b":1})");
  std::string expected = "a,b\n";
  for (int row = 0; row < 20'000; ++row) expected += "some text,\n";
  CHECK(written("csv:", values) == expected + ",1\n");
}

TEST_CASE("Values that cannot be rows are an error") {
  Strings values;
  for (int key = 0; key <= 16'384; ++key) values.push_back("{\"" + std::to_string(key) + "\":1}");
  CHECK_THROWS_WITH(written("csv:", values), ContainsSubstring("limit of 16384 columns"));
  CHECK_THROWS_WITH(written("csv:", {"1", "{\"a\""}), ContainsSubstring("row 2") && ContainsSubstring("not JSON"));
}

TEST_CASE("A table is aligned, with numbers to the right and nothing for the terminal to obey") {
  CHECK(written("table:", {R"({"key":"日本é","value":{"n":3,"key":"=a"},"end":1})",
                           R"({"key":"\u001b\n","value":{"n":-4500,"key":"\u009b"}})"}) ==
        "key           n  value.key  end\n"
        "--------  -----  ---------  ---\n"
        "日本é         3  =a           1\n"
        "\\u001b\\n  -4500  \\u009b\n");
  CHECK(written("table:", {}).empty());
}

}  // namespace
}  // namespace files_test
