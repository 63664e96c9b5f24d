// Fuzz targets for input files, from their bytes to typed records.
#include <array>

#include <boost/scope/unique_fd.hpp>
#include <sys/mman.h>
#include <unistd.h>

#include <millrace/avro.hpp>
#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/connectors/files/file_topics.hpp>
#include <millrace/connectors/schema_registry/avro/container.hpp>

#include "codec/everything.hpp"
#include "fuzz/container_seeds.hpp"
#include "fuzz/target.hpp"

namespace fuzz {
namespace {

// A small file may unpack to millions of records. This many are enough to show a bug.
constexpr std::int64_t most_records = 2000;

// Returns whether at least one record could be decoded.
template <class T>
bool read_file(const std::string& format, std::string_view content, const mr::Codec<T>& codec) {
  using namespace mr::detail;
  const boost::scope::unique_fd file(::memfd_create("input", 0));
  require(::pwrite(file.get(), content.data(), content.size(), 0) == std::ssize(content));
  bool some_good = false;
  accepts<mr::Error>([&] {
    FileTopics topics({.inputs = {"in=" + format + ":/dev/fd/" + std::to_string(file.get())}});
    InputTopic& topic = topics.input("in");
    const auto reader =
        topic.open({.columns = codec.columns(), .schema = dynamic_cast<const SchemaFormat*>(codec.format().get())});
    T value{};
    for (Batch batch; batch.state != Batch::State::ended && batch.position < most_records;) {
      batch = reader->read(7);
      for (const RawRecord& raw : batch.records) {
        std::ignore = reader->locate(raw);
        if (!raw.damage.empty() || !raw.value) continue;
        const mr::Form form = raw.row != nullptr ? mr::Form::row : topic.traits().value_form;
        succeeds([&] { some_good = accepts([&] { codec.read({*raw.value, form, raw.row}, value); }) || some_good; });
      }
    }
  });
  return some_good;
}

bool run_files(std::string_view input) {
  constexpr std::array formats{"csv", "tsv", "jsonl", "records"};
  const std::string format = formats.at(take_choice(formats.size(), input));
  static const std::tuple codecs{mr::json<samples::Order>(), mr::json<samples::Everything>(), mr::json<mr::Json>(),
                                 mr::default_codec<std::string>()};
  return std::apply([&](const auto&... each) { return (int{read_file(format, input, each)} + ...) > 0; }, codecs);
}

Seeds file_seeds() {
  samples::Random random(1);
  const mr::Json everything = mr::Json::parse(samples::written(samples::random_everything(random)));
  std::string names = "a";
  std::string cells;
  for (const std::string& name : everything.names()) {
    names += name + ';';
    cells += '"';
    for (const char each : everything[name].text()) cells.append(each == '"' ? 2 : 1, each);
    cells += "\";";
  }
  return {
      names + '\n' + cells,
      "a\xef\xbb\xbfOrders of April\r\n\r\ncurrency;totalCents;note\r\nEUR;12;\"two\r\nlines \"\"q\"\"\"\r\n",
      "asep=,\ncurrency, totalCents, items[0].product_id, items[0].quantity, rate\nEUR, 1, p, 2, 0.5\n",
      "bcurrency\ttotalCents\rBRL\t7\r",
      "c{\"currency\":\"EUR\",\"totalCents\":1}\n\n{\"base64\":\"/w==\"}\n",
      R"(d{"topic":"in","key":"k","time":"2026-04-10T14:00:00Z","partition":0,"headers":{"h":"v"},"value":{"currency":"EUR","totalCents":1}}
{"key":null,"time":5,"partition":1,"value":null})"};
}

// Feeds a container file to the cutter in pieces of `piece` bytes, and returns the records.
Seeds records_in(std::string_view content, std::size_t piece) {
  using Kind = mr::detail::ContainerCutter::Cut::Kind;
  const auto cutter = mr::detail::avro::container_cutter([](const std::string&) { return ""; });
  Seeds records;
  accepts<mr::Error>([&] {
    for (auto cut = cutter->next(); cut.kind != Kind::ended && std::ssize(records) < most_records;
         cut = cutter->next()) {
      if (cut.kind == Kind::record) records.emplace_back(cut.bytes);
      if (cut.kind != Kind::starved) continue;
      cutter->feed(content.substr(0, piece));
      content.remove_prefix(std::min(piece, content.size()));
    }
  });
  return records;
}

// A codec caches each file's schema forever, so each input gets a new codec.
bool run_containers(std::string_view input) {
  require(records_in(input, 1 + input.size() / 3 + input.size() % 11) == records_in(input, input.size()));
  return read_file("avro", input, mr::or_avro(mr::json<mr::Json>()));
}

}  // namespace

const Target files{"files", run_files, file_seeds};
const Target containers{"containers", run_containers, container_seeds};

}  // namespace fuzz
