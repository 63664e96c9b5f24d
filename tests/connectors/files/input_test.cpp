#include <csignal>
#include <random>
#include <thread>

#include <catch2/generators/catch_generators.hpp>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>

#include <millrace/codec/text/text_rules.hpp>

#include "fixture.hpp"

namespace files_test {
namespace {

using namespace millrace;
using namespace millrace::detail;
using namespace std::string_literals;

const char* const bom = "\xEF\xBB\xBF";

/// `LINE: a=1|b=2` for a row, `LINE! cause` for damage, else `LINE: [KEY => ]VALUE[ @TIME][ NAME:VALUE]...`.
std::string show(const RawRecord& record) {
  if (!record.damage.empty())
    return fmt::format("{}! {}", record.line, record.damage.substr(0, record.damage.find(';')));
  std::string text = fmt::format("{}: ", record.line);
  if (record.row != nullptr) {
    for (std::size_t i = 0; i < record.row->cells.size(); ++i) {
      text += fmt::format("{}{}={}", i > 0 ? "|" : "", record.row->columns[i], record.row->cells[i]);
    }
    return text;
  }
  if (record.key) text += fmt::format("{} => ", *record.key);
  text += record.value.value_or("none");
  if (record.timestamp) text += fmt::format(" @{}", millis(*record.timestamp));
  for (const Header& header : record.headers) text += fmt::format(" {}:{}", header.name, header.value.value_or("none"));
  return text;
}

Strings shown(const Batch& batch) {
  Strings all;
  for (const RawRecord& record : batch.records) all.push_back(show(record));
  return all;
}

Strings drain(Reader& reader, std::size_t most = 3) {
  Strings all;
  for (Batch batch; batch.state != Batch::State::ended;) {
    batch = reader.read(most);
    if (batch.records.size() > most) FAIL("the batch is too large");
    for (const RawRecord& record : batch.records) all.push_back(show(record));
  }
  return all;
}

Strings cut(const std::string& name, std::string_view content, const Strings& columns = {},
            const TextOptions& text = {}) {
  Folder folder;
  const TextRules rules(text);
  const std::size_t after_prefix = name.find(':') + 1;
  FileTopics topics({.inputs = {"t=" + name.substr(0, after_prefix) + folder.put(name.substr(after_prefix), content)},
                     .rules = &rules});
  return drain(*topics.input("t").open({.columns = columns}));
}

Strings without_lines(Strings records) {
  for (std::string& each : records) each.erase(0, each.find(' ') + 1);
  return records;
}

TEST_CASE("An input that cannot be used is refused at the start, with the fix") {
  Folder folder;
  const std::string file = folder.put("a.jsonl", "1\n");
  const auto of = [](const Strings& inputs) { return refusal({.inputs = inputs}); };
  for (const std::string& text : {file, "=" + file, "t="s, "t=csv:"s}) {
    CHECK_THAT(of({text}), ContainsSubstring("write --input TOPIC=FILE"));
  }
  CHECK_THAT(of({"t=" + folder.path("gone.csv")}), ContainsSubstring("No such file"));
  CHECK_THAT(of({"t=" + folder.put("a.txt", "")}), ContainsSubstring("parquet:, records: or avro:"));
  CHECK_THAT(of({"t=" + folder.put("a.parquet.gz", "")}), ContainsSubstring("compresses its own columns"));
  CHECK_THAT(of({"t=" + file, "t=" + folder.path("./a.jsonl")}), ContainsSubstring("would count twice"));
  CHECK_THAT(of({"t=table:" + file}), ContainsSubstring("a table cannot be read"));
  CHECK_THAT(of({"t=-", "u=csv:/dev/stdin"}), ContainsSubstring("standard input is given twice"));
  CHECK_THROWS_WITH(FileTopics({.inputs = {"t=" + file, "t=records:" + folder.put("b", R"({"value":1})")}}).input("t"),
                    ContainsSubstring("both records: and JSON Lines"));
  CHECK_THROWS_WITH(FileTopics({}).input("orders"), ContainsSubstring("--input orders=FILE"));
}

TEST_CASE("Each file of a topic is a partition, in the order given and in any format") {
  Folder folder;
  FileTopics topics({.inputs = {"t=" + folder.put("b=1.NDJSON", "1\n\n2\n3\n"), "s=" + folder.put("c.json", ""),
                                "t=" + folder.put("a.Tsv", "x\ty\n1\t2\n")}});
  CHECK(topics.input_names() == Strings{"t", "s"});
  InputTopic& topic = topics.input("t");
  CHECK(topic.traits().partitions == 2);
  CHECK(topic.traits().value_form == Form::line);
  CHECK_FALSE(topic.traits().is_log);
  CHECK(drain(*topic.open({.partition = 1})) == Strings{"2: x=1|y=2"});
  CHECK(drain(*topic.open({.partition = 1})) == Strings{"2: x=1|y=2"});

  const auto reader = topic.open({.offset = 1});
  CHECK(reader->progress() == 0.0);
  const Batch batch = reader->read(1);
  REQUIRE(shown(batch) == Strings{"3: 2"});
  CHECK(batch.records[0].offset == 1);
  CHECK(batch.position == 2);
  CHECK(reader->locate(batch.records[0]) == folder.path("b=1.NDJSON") + ", line 3");
  CHECK(drain(*reader) == Strings{"4: 3"});
  CHECK(reader->progress() == 1.0);
}

TEST_CASE("Lines may end in any way, be blank, or start with a byte order mark") {
  CHECK(cut("a.jsonl", bom + "1\r\n\r\n \t\n2\r3\n"s + bom + "4") == Strings{"1: 1", "4: 2", "5: 3", "6: 4"});
  CHECK(cut("a.jsonl", "").empty());
  CHECK(cut("a.jsonl", bom).empty());
  CHECK(cut("a.jsonl", "[1]\n[2]") == Strings{"1: [1]", "2: [2]"});
}

TEST_CASE("A file that is not lines of text is refused with its cause") {
  CHECK_THROWS_WITH(cut("a.csv", "\xFF\xFEx\0,\0"s), ContainsSubstring("--encoding"));
  CHECK_THROWS_WITH(cut("a.jsonl", "{\0}\0"s), ContainsSubstring("--encoding"));
  CHECK_THROWS_WITH(cut("a.jsonl", "\x1F\x8B\x08\0"s), ContainsSubstring("must end in .gz"));
  CHECK_THROWS_WITH(cut("a.csv", "PK\x03\x04..."), ContainsSubstring("save a workbook as CSV"));
}

TEST_CASE("Text is read in the encoding that is named, and bytes that are not in it are an error") {
  CHECK(cut("a.csv", "a\n\x80\xE9", {}, {.encoding = "windows-1252"}) == Strings{"2: a=€é"});
  CHECK(cut("a.jsonl", "\xFE\xFF\0x\0\n\xD8\x3D\xDE\0"s, {}, {.encoding = "utf-16"}) == Strings{"1: x", "2: 😀"});
  CHECK_THROWS_WITH(cut("a.csv", "a\n1\n\x81", {}, {.encoding = "windows-1252"}), ContainsSubstring("on line 3"));
  CHECK_THROWS_WITH(cut("a.jsonl", "x\0y"s, {}, {.encoding = "utf-16le"}), ContainsSubstring("cut short"));
  CHECK_THROWS_AS(cut("a.csv", "a", {}, {.encoding = "klingon"}), SetupError);
}

TEST_CASE("What is written compressed is read back, and a file that is cut short or damaged is an error") {
  const std::string name = GENERATE("a.jsonl.gz", "a.jsonl.zst");
  Folder folder;
  FileTopics written({.outputs = {"t=" + folder.path(name), "empty=" + folder.path("empty-" + name)}});
  Strings lines;
  std::mt19937_64 random(3);
  while (lines.size() < 20'000) written.output("t").write({.value = lines.emplace_back(std::to_string(random()))});
  written.finish();
  const std::string bytes = folder.get(name);

  CHECK(bytes.size() < lines.size() * 12);
  CHECK(without_lines(cut(name, bytes)) == lines);
  CHECK(cut(name, bytes + bytes).size() == 2 * lines.size());
  CHECK(cut(name, folder.get("empty-" + name)).empty());
  for (const std::size_t size : {std::size_t{0}, std::size_t{5}, bytes.size() / 2, bytes.size() - 1})
    CHECK_THROWS_WITH(cut(name, bytes.substr(0, size)), ContainsSubstring(name + " is cut short"));
  CHECK_THROWS_WITH(cut(name, std::string(bytes).replace(bytes.size() - 6, 2, "??")), ContainsSubstring("is damaged"));
  CHECK_THROWS_WITH(cut(name, "1\n2\n3\n"), ContainsSubstring("as its name says"));
}

TEST_CASE("The elements of an array, and indented objects, are records") {
  CHECK(cut("a.json", R"([{"a":"]\\"},{"a":"\"}"} , 3,"x, y",[4],])") ==
        Strings{R"(1: {"a":"]\\"})", R"(1: {"a":"\"}"})", "1: 3", R"(1: "x, y")", "1: [4]"});
  CHECK(cut("a.jsonl", bom + "\r\n[\r\n{},\r\n\r\n{\r\n}\r\n]\r\n"s) == Strings{"3: {}", "5: {\r\n}"});
  CHECK(cut("a.jsonl", "\n{\n \"a\": 1\n}\n{\n}") == Strings{"2: {\n \"a\": 1\n}", "5: {\n}"});
  CHECK(cut("json:a", "{ \"a\": 1,\n \"b\": 2 }") == Strings{"1: { \"a\": 1,\n \"b\": 2 }"});
  CHECK(cut("a.json", " [ ] ").empty());
  CHECK(cut("jsonl:a.json", "[1]") == Strings{"1: [1]"});

  std::string longer_than_a_record = "[";
  const std::string element = '"' + std::string(1000, '\\') + '"';
  for (int count = 0; count < 20'000; ++count) longer_than_a_record += element + ',';
  CHECK(cut("a.json", longer_than_a_record + "]") == Strings(20'000, "1: " + element));
}

TEST_CASE("A broken JSON document is an error with its line") {
  CHECK_THROWS_WITH(cut("a.json", "[\n{},\n{}"), ContainsSubstring("line 3: the file is cut short"));
  CHECK_THROWS_WITH(cut("a.json", "[\n{},\n{\"a\":\n"),
                    ContainsSubstring("line 3: the record that starts here never ends"));
  CHECK_THROWS_WITH(cut("a.json", "[{}\n{}]"), ContainsSubstring("line 2: a comma is missing"));
  CHECK_THROWS_WITH(cut("a.json", "[1,,2]"), ContainsSubstring("a record is missing"));
  CHECK_THROWS_WITH(cut("a.json", "[1]\n[2]"), ContainsSubstring("put jsonl: before"));
  CHECK_THROWS_WITH(cut("a.json", "[" + std::string(max_record_bytes + 1, '1')), ContainsSubstring("limit of 16 MiB"));
}

TEST_CASE("A folder or a glob stands for its data files, in the order of their names") {
  Folder folder;
  std::filesystem::create_directories(folder.path("d/sub/deep"));
  for (const char* name : {"d/p10.csv", "d/p2.csv", "d/sub/a.jsonl", "d/sub/deep/b.csv", "d/_SUCCESS", "d/.p2.csv.crc",
                           "d/README.txt", "d/LICENSE", "d/out.csv.7.partial", "odd[1].csv"})
    folder.put(name, "");
  const auto names = [&](const std::string& path) {
    Strings found;
    for (const auto& spec : files::FileSpec::parse_input("t=" + folder.path(path)))
      found.push_back(spec.path.substr(folder.path("").size()));
    return found;
  };
  CHECK(names("d") == Strings{"d/p2.csv", "d/p10.csv", "d/sub/a.jsonl", "d/sub/deep/b.csv"});
  CHECK(names("d/*.csv") == Strings{"d/p2.csv", "d/p10.csv"});
  CHECK(names("d/**/*.csv") == Strings{"d/p2.csv", "d/p10.csv", "d/sub/deep/b.csv"});
  CHECK(names("?/s*") == Strings{"d/sub/a.jsonl", "d/sub/deep/b.csv"});
  folder.put("d/sub/deep/license.csv", "");
  const Strings deep{"d/sub/deep/b.csv", "d/sub/deep/license.csv"};
  for (const char* name : {"._b.csv", ".b.csv.swp", ".ipynb_checkpoints/b.csv", "_spark_metadata/0"}) {
    std::filesystem::create_directories(std::filesystem::path(folder.path("d/sub/deep/") + name).parent_path());
    folder.put(std::string("d/sub/deep/") + name, "");
  }
  CHECK(names("d/sub/deep") == deep);
  CHECK_THROWS_WITH(files::FileSpec::parse_input("t=csv:" + folder.path("d")), ContainsSubstring("may hold records"));
  std::filesystem::create_directory(folder.path("d/sub/deep/_temporary"));
  for (const std::string name : {"d/sub/deep/_c.csv", "d/sub/deep/.c.csv.gz", "d/sub/deep/_temporary/c.csv"}) {
    folder.put(name, "");
    CHECK_THROWS_WITH(names("d"), ContainsSubstring(name + " may hold records"));
    CHECK(names("d/sub/deep/[!_.]*") == deep);
    CHECK(names(name + "*") == Strings{name});
    std::filesystem::remove(folder.path(name));
  }
  CHECK(names("odd[1].csv") == Strings{"odd[1].csv"});
  CHECK_THROWS_WITH(names("d/*.tsv"), ContainsSubstring("no file matches"));

  folder.put("d/p2.csv.gz", "");
  CHECK_THROWS_WITH(names("d"), ContainsSubstring("would count twice"));
  folder.put("d/sub/part-0", "");
  CHECK_THROWS_WITH(names("d/sub"), ContainsSubstring("part-0 does not tell its format"));
  std::filesystem::create_directory(folder.path("d/sub/deep/_delta_log"));
  CHECK_THROWS_WITH(names("d/sub/deep"), ContainsSubstring("Delta Lake"));
  std::filesystem::create_directory(folder.path("d/sub/deep/y=1"));
  CHECK_THROWS_WITH(names("d/sub/deep/y=1"), ContainsSubstring("Delta Lake"));
}

TEST_CASE("A CSV row loses its null words, and gains joined columns and those of its folders") {
  CHECK(cut("a.csv", "d,t,n\n2024-03-05, 10:15,NA\n2024-03-06,NA,NAN", {"at"},
            {.null_words = {"NA"}, .joined_columns = {"at=D,T"}}) ==
        Strings{"2: d=2024-03-05|t= 10:15|n=|at=2024-03-05 10:15", "3: d=2024-03-06|t=|n=NAN|at="});
  CHECK_THROWS_WITH(cut("a.csv", "d,n\n1,2", {}, {.joined_columns = {"at=d,t"}}),
                    ContainsSubstring("\"t\", which the header lacks"));

  Folder folder;
  std::filesystem::create_directories(folder.path("city=S%C3%A3o%20Paulo/a=9/b=__HIVE_DEFAULT_PARTITION__"));
  folder.put("city=S%C3%A3o%20Paulo/a=9/b=__HIVE_DEFAULT_PARTITION__/0.csv", "a\n1");
  const std::string json = folder.put("city=S%C3%A3o%20Paulo/x.jsonl", "{ }\n{\"a\":2}\n3");
  FileTopics topics({.inputs = {"t=" + folder.path("city=S%C3%A3o%20Paulo"), "u=" + json}});
  CHECK(drain(*topics.input("t").open({})) == Strings{"2: a=1|city=São Paulo|b="});
  CHECK(drain(*topics.input("t").open({.partition = 1})) ==
        Strings{R"(1: {"city":"São Paulo"})", R"(2: {"city":"São Paulo","a":2})", "3: 3"});
  CHECK(drain(*topics.input("u").open({})).front() == "1: { }");
  CHECK(cut("a.csv", "a\n\"\"\n\n1") == Strings{"2: a=", "4: a=1"});
}

TEST_CASE("Dumps from kcat and from Kafka's console consumer are read as records") {
  CHECK(
      cut("records:a",
          R"({"topic":"x","partition":0,"offset":4,"ts":1500,"headers":["a","1","b",null],"key":"k","payload":"{\"a\":1}"}
{"topic":"x","partition":0,"offset":5,"ts":-1,"key":null,"payload":null}
{"topic":"y","partition":0,"offset":6,"key":null,"payload":"1"}
)") == Strings{R"(1: k => {"a":1} @1500 a:1 b:none)", "2: none",
               R"(3! it is from topic "y", and the dump's first record from "x")"});
  CHECK(cut("records:a", "CreateTime:1500\tk:1\t{}\nNO_TIMESTAMP\tnull\ta\tb\nLogAppendTime:7\tk\tnull\nmore") ==
        Strings{"1: k:1 => {} @1500", "2: a\tb", "3: k => none @7",
                "4! it has fewer tabs than the dump's first line. If values have line breaks, dump them with kcat -J"});
  CHECK(cut("records:a",
            "CreateTime:1\tPartition:0\tOffset:9\ta:1,2,b:null\tk\tv\nCreateTime:2\tPartition:0\tOffset:10\tNO_"
            "HEADERS\tk\tw") == Strings{"1: k => v @1 a:1,2 b:none", "2: k => w @2"});
  CHECK(cut("records:a", "{\"id\":1}\t{\"a\":2}") == Strings{R"(1: {"id":1} => {"a":2})"});
}

TEST_CASE("A record over the limit is damage, and the next one is read") {
  const std::string largest(max_record_bytes, 'x');
  const std::string too_long = "! the record is larger than the limit of 16 MiB";
  CHECK(cut("a.jsonl", bom + largest + "\r\n").at(0).size() == max_record_bytes + 3);
  CHECK(cut("a.jsonl", "1\n" + largest + "x\r\n2") == Strings{"1: 1", "2" + too_long, "3: 2"});
  CHECK(cut("a.csv", "a\n" + largest + "x\n2\n" + largest + "x") == Strings{"2" + too_long, "3: a=2", "4" + too_long});
  CHECK(cut("a.csv", "a\n\"1\n" + largest + "x\n2") ==
        Strings{"2! a quoted cell is not closed within the limit of 16 MiB for a record", "3" + too_long, "4: a=2"});

  Folder folder;
  FileTopics topics({.inputs = {"t=" + folder.put("a.jsonl", largest + largest + largest)}});
  const auto reader = topics.input("t").open({});
  CHECK(shown(reader->read(10)) == Strings{"1" + too_long});
  CHECK(reader->progress() < 0.4);
}

TEST_CASE("A CSV file gives the same rows however it was saved") {
  const std::string content = GENERATE(
      as<std::string>(), "id,name\n1,\"a,b\"\n2,c\n", "id;name\r\n1;a,b\r\n2;c", "id\tname\r1\ta,b\r2\tc\r",
      "\"id\",\"name\"\n\"1\",\"a,b\"\n\"2\",\"c\"\n", "id, name\n1, \"a,b\" \n2, c\n", "sep=|\nid|name\n1|a,b\n2|c\n",
      bom + "sep=;\r\nid;name\r\n1;a,b\r\n2;c\r\n"s, "Sales\n\nid,name\n1,\"a,b\"\n2,c\n",
      "Sales;;\n;;\nid;name;\n1;a,b;\n;;\n2;c;\n;;\n", "\"Sales\nid,name\n1,\"a,b\"\n2,c\n",
      "# columns: x, id, name\n# made, by, hand\nid,name\n1,\"a,b\"\n2,c\n", "id,name\n1,\"a,b\",,\n\n \n2,c,\n",
      "id,name\n1,\"a,b\"\n"s + bom + "\"ID\",Name\n2,c\n", std::string(500, '\n') + "id,name\n1,\"a,b\"\n2,c\n");
  const Strings columns = GENERATE(Strings{}, Strings{"NAME"}, Strings{"id", "name"}, Strings{"id", "name", "note"});
  CAPTURE(content, columns);
  CHECK(without_lines(cut("a.csv", content, columns)) == Strings{"id=1|name=a,b", "id=2|name=c"});
}

TEST_CASE("The wanted columns tell the header from rows above it that look like one") {
  CHECK(cut("a.csv", "Currency,BRL\nFrom,April\nData.Currency,at\nUSD,1\n", {"data.currency", "at", "id"}) ==
        Strings{"4: Data.Currency=USD|at=1"});
  CHECK(cut("a.csv", "Orders\norders,n\n1,2\n", {"orders"}) == Strings{"3: orders=1|n=2"});
  CHECK(cut("a.csv", "x,y\ndata.a,b\n1,2\n", {"data"}) == Strings{"3: data.a=1|b=2"});
  CHECK(cut("a.csv", ",\"two\nlines\",a\n0,1,2\n", {"a"}) == Strings{"3: =0|two\nlines=1|a=2"});
  CHECK(cut("a.csv", "word\nWord\nword\n a;b\n", {"word"}) == Strings{"2: word=Word", "4: word= a;b"});
  CHECK(cut("a.csv", "a;b\n1,5;2,5\n3,5;4,5\n") == Strings{"2: a=1,5|b=2,5", "3: a=3,5|b=4,5"});
  for (const char* const content : {"", "\n,,\n", "a,b", "Title\na,b\n\n"}) CHECK(cut("a.csv", content, {"a"}).empty());
}

TEST_CASE("A header that cannot serve is an error that shows what is there") {
  CHECK_THROWS_WITH(cut("a.csv", "\nx,y\n1,2\n", {"at", "key"}),
                    ContainsSubstring("columns 'at', 'key'; line 2 holds \"x,y\""));
  CHECK_THROWS_WITH(cut("a.csv", "at,x,AT\n1,2,3\n", {"at"}),
                    ContainsSubstring("line 1: the header names 'at' twice, in columns 1 and 3"));
  CHECK(cut("a.csv", "at,x,x\n1,2,3\n", {"at"}) == Strings{"2: at=1|x=2|x=3"});
  CHECK_THROWS_WITH(cut("a.csv", "a" + std::string(20'000, ',') + "b\n", {"a"}), ContainsSubstring("20001 columns"));
  CHECK_THROWS_WITH(cut("a.csv", "\"a,b\n"), ContainsSubstring("do not pair up"));
  CHECK_THROWS_WITH(cut("a.csv", "a,caf\xE9\n1,2\n"), ContainsSubstring("line 1: the row is not UTF-8"));
}

TEST_CASE("A broken row is damage on its own line, and takes no other row with it") {
  CHECK(cut("a.csv", "a,b\n1,2,3\n4\n5,\"x\"y\n6,caf\xE9\n7,\"open\n8,5 in\n9,\"z\"\n10,5\" pipe\n11,\"open\n12,\n",
            {"a"}) == Strings{"2! the row has 3 cells and the header has 2", "3! the row has 1 of the header's 2 cells",
                              "4! cell 2 goes on after its closing quote", "5! the row is not UTF-8 text",
                              "6! a quoted cell is never closed", "7: a=8|b=5 in", "8: a=9|b=z", "9: a=10|b=5\" pipe",
                              "10! a quoted cell is never closed", "11: a=12|b="});
}

TEST_CASE("Many rows that each leave a quote open are read in one pass") {
  std::string content = "a,b,c\n";
  for (int row = 0; row < 100'000; ++row) content += "1\",2,\"3\n";
  const Strings records = cut("a.csv", content, {"a", "b"});
  REQUIRE(records.size() == 100'000);
  CHECK(records.back() == "100001! a quoted cell is never closed");
}

TEST_CASE("Random tables come back cell for cell, from a file and from a pipe that gives them in scraps") {
  const unsigned seed = GENERATE(1, 2, 3, 4, 5, 6, 7, 8, 9);
  CAPTURE(seed);
  std::mt19937 random(seed);
  const char separator = ",;\t"[seed % 3];
  const std::string line_end = Strings{"\n", "\r\n", "\r"}[seed / 3 % 3];
  const Strings pieces{"x", "é", " ", ",", ";", "\t", "\"", line_end, "some longer text"};
  const bool piped = GENERATE(false, true);
  std::string content = fmt::format("a{0}b{0}c{1}", separator, line_end);
  Strings expected;
  for (int line = 2; content.size() < (piped ? 3'000 : 400'000); ++line) {
    std::string row = fmt::format("{0}: a={0}", line);
    content += std::to_string(line);
    for (const char* const column : {"|b=", "|c="}) {
      std::string cell;
      std::string doubled;
      for (auto count = random() % 5; count > 0; --count) {
        const std::string& piece = pieces[random() % pieces.size()];
        cell += piece;
        doubled += piece == "\"" ? "\"\"" : piece;
        if (piece == line_end) ++line;
      }
      const bool quoted = cell.find_first_of("\"\r\n"s + separator) != std::string::npos || random() % 4 == 0;
      content += separator + (quoted ? '"' + doubled + '"' : cell);
      row += column + cell;
    }
    content += line_end;
    expected.push_back(row);
  }
  const Strings columns{"a", "b", "c"};
  if (!piped) {
    CHECK(cut("a.csv", content, columns) == expected);
    return;
  }

  // Unlike a plain pipe, this pair delivers each written piece in a separate read.
  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) == 0);
  std::jthread writer;
  const boost::scope::unique_fd out(ends[0]);
  writer = std::jthread([&, in = boost::scope::unique_fd(ends[1])] {
    for (std::size_t at = 0, size = 0; at < content.size(); at += size) {
      size = std::min<std::size_t>(1 + random() % 7, content.size() - at);
      if (::send(in.get(), content.data() + at, size, MSG_NOSIGNAL) < 0) return;
    }
  });
  FileTopics topics({.inputs = {"t=csv:" + path_of(out)}});
  CHECK(drain(*topics.input("t").open({.columns = columns})) == expected);
}

TEST_CASE("A pipe gives its records as they come, and an empty batch while it is silent") {
  Pipe pipe;
  FileTopics topics({.inputs = {"t=csv:" + path_of(pipe.out)}});
  const Strings columns{"a", "b"};
  const auto reader = topics.input("t").open({.columns = columns});
  pipe.send("a,b\n1,2\n3,");
  CHECK(shown(reader->read(10)) == Strings{"2: a=1|b=2"});
  const Batch silent = reader->read(10);
  CHECK(silent.records.empty());
  CHECK(silent.state == Batch::State::behind);
  CHECK_FALSE(reader->progress());
  pipe.send("4");
  pipe.in.reset();
  CHECK(drain(*reader) == Strings{"3: a=3|b=4"});
}

TEST_CASE("A named pipe is not over before its writer has come") {
  Folder folder;
  REQUIRE(::mkfifo(folder.path("pipe").c_str(), 0600) == 0);
  FileTopics topics({.inputs = {"t=" + folder.path("pipe")}});
  const auto reader = topics.input("t").open({});
  CHECK(reader->read(10).state == Batch::State::behind);
  folder.put("pipe", "1\n2\n");
  CHECK(drain(*reader) == Strings{"1: 1", "2: 2"});
}

TEST_CASE("A signal ends the wait for the first line of a records: pipe") {
  const Pipe pipe;
  FileTopics topics({.inputs = {"t=records:" + path_of(pipe.out)}});
  const auto before = std::signal(SIGALRM, [](int) {});
  const itimerval often{.it_interval = {.tv_usec = 20'000}, .it_value = {.tv_usec = 20'000}};
  const itimerval off{};
  ::setitimer(ITIMER_REAL, &often, nullptr);
  CHECK_THROWS_WITH(topics.input("t"), ContainsSubstring("interrupted"));
  ::setitimer(ITIMER_REAL, &off, nullptr);
  std::signal(SIGALRM, before);
}

TEST_CASE("A records: line carries a key, a time and headers, and may belong to another topic") {
  CHECK(cut("records:a", R"({"topic":"t","key":"k","time":"1970-01-01T00:00:01.500Z","value":{"a":[1]}}
{"topic":"other","value":1}
{ "value" : null , "key" : 7 , "time" : 1775830991000 , "offset" : 3 }
{"key":null,"time":null,"value":"x","headers":{"a":"\"1","a":null,"b":{"base64":"Qf8="},"n":2}}
)") == Strings{R"(1: "k" => {"a":[1]} @1500)", "3: 7 => none @1775830991000", "4: \"x\" a:\"1 a:none b:A\xFF n:2"});

  CHECK_THROWS_WITH(cut("records:a", R"({"topic":"other","value":1})"),
                    ContainsSubstring("no line of topic t") && ContainsSubstring("\"other\""));
  CHECK(cut("records:a", "").empty());
}

TEST_CASE("A read of nothing leaves the first line of a records: file whole, and still to come") {
  Folder folder;
  const std::string file = folder.put("a", R"({"value":1,"headers":{"trace":"a1"}})");
  FileTopics topics({.inputs = {"t=records:" + file}});
  const auto reader = topics.input("t").open({});
  CHECK(reader->read(0).position == 0);
  CHECK(drain(*reader) == Strings{"1: 1 trace:a1"});
}

TEST_CASE("The time on a records: line follows the run's rules") {
  Folder folder;
  const TextRules rules({.time_format = "%d/%m/%Y"});
  const std::string file =
      folder.put("a", "{\"time\":\"02/01/1970\",\"value\":1}\n{\"time\":1775830991000,\"value\":2}");
  FileTopics topics({.inputs = {"t=records:" + file}, .rules = &rules});
  CHECK(drain(*topics.input("t").open({})) == Strings{"1: 1 @86400000", "2: 2 @1775830991000"});
}

TEST_CASE("A bad records: line is damage that names the member") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {R"({"id":1})", "needs a \"value\""},
      {"7", "must be a JSON object"},
      {R"({"value":1)", "not valid JSON"},
      {R"({"value":1} {"value":2})", "more follows"},
      {R"({"value":1,"time":"soon"})", "field 'time'"},
      {R"({"value":1,"topic":5})", "field 'topic'"},
      {R"({"value":1,"partition":1024})", "from 0 to 1023"},
      {R"({"value":1,"partition":1.5})", "from 0 to 1023"},
      {R"({"value":1,"headers":[]})", "field 'headers'"},
      {R"({"value":1,"headers":{"a":{"base64":"?"}}})", "field 'headers'"},
  }));
  const Strings records = cut("records:a", line + "\n{\"value\":2}");
  REQUIRE(records.size() == 2);
  CHECK_THAT(records[0], ContainsSubstring("1! ") && ContainsSubstring(cause));
  CHECK(records[1] == "2: 2");
}

TEST_CASE("A records: file is as many partitions as it names, each in the file's order") {
  std::mt19937 random(1);
  std::string content = "{\"value\":0}\n";
  std::vector<Strings> expected{{"1: 0"}, {}, {}, {}, {"1: 1"}};
  for (int line = 2; line < 3000; ++line) {
    const auto partition = std::array{0, 1, 3}[random() % 3];
    const std::string value = '"' + std::string(line % 500 == 0 ? 100'000 : random() % 200, 'v') + '"';
    content += fmt::format(R"({{"partition":{},"key":{},"time":1775830991000,"value":{},"headers":{{"h":null}}}})",
                           partition, line, value) +
               '\n';
    expected[partition].push_back(fmt::format("{0}: {0} => {1} @1775830991000 h:none", line, value));
  }
  Folder folder;
  FileTopics topics(
      {.inputs = {"t=records:" + folder.put("a", content), "t=records:" + folder.put("b", "{\"value\":1}")}});
  InputTopic& topic = topics.input("t");
  REQUIRE(topic.traits().partitions == 5);
  CHECK(topic.traits().key_form == Form::json);
  for (const std::int32_t partition : {3, 4, 0, 2, 1}) {
    const auto reader = topic.open({.partition = partition});
    CHECK(drain(*reader, 50) == expected[partition]);
    CHECK(reader->progress() == 1.0);
  }
}

TEST_CASE("The first line of a records: pipe says whether it has partitions") {
  Pipe pipe;
  FileTopics topics({.inputs = {"t=records:" + path_of(pipe.out)}});
  SECTION("if it names one, the pipe is read to its end") {
    pipe.send("{\"partition\":0,\"value\":1}\n{\"partition\":1,\"value\":2}\n");
    pipe.in.reset();
    REQUIRE(topics.input("t").traits().partitions == 2);
    CHECK(drain(*topics.input("t").open({.partition = 1})) == Strings{"2: 2"});
  }
  SECTION("if not, it streams") {
    pipe.send("{\"value\":1}\n{\"partition\":1,\"value\":2}\n");
    const auto reader = topics.input("t").open({});
    CHECK(shown(reader->read(10)) == Strings{"1: 1"});
    CHECK_THAT(shown(reader->read(10)).at(0), ContainsSubstring("2! field 'partition'"));
  }
}

}  // namespace
}  // namespace files_test
