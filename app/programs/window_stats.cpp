// Computes counts, sums, minima and maxima by key and window, over any JSON, CSV, Avro or Parquet file, or over a
// topic.
#include <atomic>
#include <cstdio>
#include <optional>
#include <string>

#include <millrace/app/cli/settings.hpp>
#include <millrace/avro.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_editor.hpp>
#include <millrace/codec/json/json_selector.hpp>
#include <millrace/codec/text/row_reader.hpp>
#include <millrace/millrace.hpp>

namespace mr = millrace;

namespace {

// A field that a flag names. If no record has the field, its name is most likely misspelt, and the run would silently
// give null keys, null sums or no de-duplication. So the program notes whether the field has ever been seen.
struct Field {
  std::string path;
  /// Whether any record has had the field since the program started, and how many records lacked it until then.
  mutable std::atomic<bool> seen;
  mutable std::atomic<std::int64_t> misses;

  [[nodiscard]] bool is_unknown() const { return !path.empty() && !seen; }

  [[nodiscard]] const mr::Json* find_in(const mr::Json& whole) const {
    const mr::Json* found = path.empty() ? nullptr : whole.find(path);
    // Kafka Connect wraps each record in an object with the members `schema` and `payload`.
    return found == nullptr && !path.empty() && whole.find("schema") != nullptr ? whole.find("payload." + path) : found;
  }

  // Converts the field's value. A missing field is converted as null. If the conversion fails, the error names the
  // field.
  auto read(const mr::Json* found, const auto& convert) const {
    static const mr::Json null;
    if (is_unknown()) found != nullptr ? void(seen = true) : void(++misses);
    try {
      return convert(found != nullptr ? *found : null);
    } catch (const mr::BadRecord& bad) {
      throw mr::BadRecord(path, found != nullptr ? bad.cause() : "it is missing");
    }
  }
};

struct Fields {
  Field time;
  Field key;
  Field value;
  Field id;
  bool are_optional = false;
  /// A late record is written whole, so all its fields must be read.
  bool may_be_late = true;

  [[nodiscard]] std::vector<const mr::Json*> find_in(const mr::Json& whole) const {
    return {time.find_in(whole), key.find_in(whole), value.find_in(whole), id.find_in(whole)};
  }

  // An unknown field is not the fault of any one record. So it is a `SystemFault`, to which --on-bad-record does not
  // apply.
  void require_known(const Field& field) const {
    if (are_optional || !field.is_unknown()) return;
    throw mr::detail::SystemFault(
        "no record so far has the field '" + field.path +
        "'. Check its spelling; a nested field takes its whole path. If a worker has run "
        "with the wrong name, reset it. If records may lack the field, pass --optional-fields");
  }

  // Results do not show whether the records had ids, so the id field must be in the first record. The key and value
  // fields must be in one of the first 1,000 records.
  void check_record() const {
    if (id.misses > 0) require_known(id);
    for (const Field* field : {&key, &value}) {
      if (field->misses >= 1000) require_known(*field);
    }
  }

  // After a restart, a result may come before any record. A key or sum that is not null proves that its field exists.
  void check_result(const Field& field, bool has_field) const {
    has_field ? void(field.seen = true) : require_known(field);
  }
};

struct Line {
  [[nodiscard]] mr::Json record() const {
    return whole.is_string() ? mr::detail::JsonSelector::whole_of(whole.as_string()) : whole;
  }

  /// The record, or a string with its JSON. Only a late record needs to be parsed whole.
  mr::Json whole;
  mr::Time time;
  std::optional<std::string> key;
  std::optional<mr::Number> value;
  std::string id;
};

struct Count {
  std::int64_t count = 0;

  void add(const Line& /*line*/) { ++count; }
  void merge(const Count& other) { count += other.count; }
};

struct Summary {
  std::int64_t count = 0;
  std::optional<mr::Number> sum;
  std::optional<mr::Number> min;
  std::optional<mr::Number> max;
};

// As in SQL, an empty value is counted and not summed, and the sum of no values is null.
struct Stats {
  std::int64_t count = 0;
  mr::Sum<mr::Number> sum;
  mr::Min<mr::Number> min;
  mr::Max<mr::Number> max;

  void add(const Line& line) {
    ++count;
    if (!line.value) return;
    sum.add(*line.value);
    min.add(*line.value);
    max.add(*line.value);
  }
  void merge(const Stats& other) {
    count += other.count;
    sum.merge(other.sum);
    min.merge(other.min);
    max.merge(other.max);
  }
  [[nodiscard]] Summary result() const {
    return {count, min.value ? std::optional(sum.result()) : std::nullopt, min.value, max.value};
  }
};

class LineFormat final : public mr::detail::Format {
 public:
  LineFormat(const Fields& fields, std::vector<std::string> columns) : Format(std::move(columns)), fields_(fields) {}

  void read(const mr::Payload& payload, void* into) const override {
    auto& line = mr::detail::as<Line>(into);
    const mr::TextRules& rules = mr::detail::rules_or_default(payload.rules);
    if (payload.form == mr::Form::row) {
      mr::detail::check_size(payload.bytes);
      mr::detail::read_row(*payload.row, columns(), line.whole);
      return convert(fields_.find_in(line.whole), rules, line);
    }
    thread_local mr::detail::JsonSelector selector([this](const mr::Json& whole) { return fields_.find_in(whole); });
    convert(selector.read(payload.bytes, rules), rules, line);
    mr::detail::JsonEditor(line.whole).set_scalar(mr::Json::Kind::string, payload.bytes);
  }

  void write(const void* line, mr::Form /*form*/, std::string& out) const override {
    mr::detail::as<Line>(line).record().dump(out);
  }
  [[nodiscard]] bool reads_by_declaration() const override { return false; }
  [[nodiscard]] mr::detail::FormatTraits traits() const override {
    return {.reads_only_columns = !fields_.may_be_late, .time_path = fields_.time.path};
  }

 private:
  void convert(std::span<const mr::Json* const> found, const mr::TextRules& rules, Line& line) const {
    const auto as_text = [](const mr::Json& field) { return field.text(); };
    line.time = fields_.time.read(found[0], [&](const mr::Json& field) { return rules.time(field); });
    line.value = fields_.value.read(found[2], [&](const mr::Json& field) { return rules.number(field); });
    line.key = fields_.key.read(found[1], as_text);
    if (line.key->empty()) line.key.reset();
    if (!fields_.id.path.empty()) line.id = fields_.id.read(found[3], as_text);
  }

  const Fields& fields_;
};

mr::Codec<Line> line_codec(const Fields& fields) {
  std::vector<std::string> columns{fields.time.path, fields.key.path, fields.value.path, fields.id.path};
  std::erase(columns, "");
  return mr::or_avro(mr::Codec<Line>(std::make_shared<LineFormat>(fields, columns)));
}

}  // namespace

BOOST_HANA_ADAPT_STRUCT(Line, whole, time, key, value, id);
BOOST_HANA_ADAPT_STRUCT(Count, count);
BOOST_HANA_ADAPT_STRUCT(Summary, count, sum, min, max);
BOOST_HANA_ADAPT_STRUCT(Stats, count, sum, min, max);

int main(int argc, char** argv) {
  Fields fields;
  std::string window;
  mr::Duration lateness{};
  mr::Duration retention{};
  mr::Duration id_retention = std::chrono::hours(1);
  std::string source = "events";
  std::string sink = "stats";

  const auto build = [&](mr::Topology& topology) {
    topology.meaning("--time-field", fields.time.path);
    topology.meaning("--key-field", fields.key.path, {sink});
    topology.meaning("--value-field", fields.value.path, {sink});
    topology.meaning("--id-field", fields.id.path);
    auto lines =
        topology.stream<Line>(source, {.max_delay = mr::unlimited, .time = &Line::time, .codec = line_codec(fields)});
    lines = lines.peek([&](const Line& /*line*/) { fields.check_record(); });
    if (!fields.id.path.empty()) lines = lines.deduplicate(sink + "-ids", id_retention, &Line::id);
    const auto windows = lines.group_by(&Line::key).window(mr::parse_window(window).allowed_lateness(lateness));
    const auto finish = [&](const auto& results) {
      results.to_stream().peek([&](const auto& result) {
        fields.check_result(fields.key, result.key.has_value());
        if constexpr (requires { result.value.sum; }) fields.check_result(fields.value, result.value.sum.has_value());
      });
      (retention > mr::Duration::zero() ? results.retain(retention) : results).to(sink);
    };
    fields.value.path.empty() ? finish(windows.aggregate<Count>(sink)) : finish(windows.aggregate<Stats>(sink));
    windows.late().map([](const mr::Late<Line>& late) { return late.with(late.value.record()); }).to(sink + "-late");
  };
  const int status = mr::main(
      {.about = "Counts, sums, minima and maxima by key and window, over JSON, CSV, Avro, Parquet or a topic",
       .flags = {{"--time-field", &fields.time.path, "The dotted path or the column of the event time", true},
                 {"--key-field", &fields.key.path, "The field to group by"},
                 {"--value-field", &fields.value.path, "The field to sum, with its minimum and maximum"},
                 {"--window", &window,
                  "tumbling:1m, hopping:5m/1m, session:30m, sliding:5m, days:Europe/Berlin, weeks:UTC, months:UTC, "
                  "cumulating:1h/1m or cumulating:days:UTC/1m",
                  true},
                 {"--allowed-lateness", &lateness, "How long each window stays open after its end"},
                 {"--retain", &retention, "How long closed windows can still be queried over --http"},
                 {"--id-field", &fields.id.path, "Records with the same value in this field count once"},
                 {"--id-retention", &id_retention,
                  "How long, in event time, later records with the same id are dropped"},
                 {"--optional-fields", &fields.are_optional,
                  "Continue even if no record has had the key, value or id field"},
                 {"--source", &source, "The topic to read"},
                 {"--sink", &sink, "The name of the output topic and of the store; late rows go to SINK-late"}},
       .build = build,
       .prepare =
           [&](mr::detail::Settings& settings) {
             fields.may_be_late = settings.plan.max_delay.value_or(mr::unlimited) != mr::unlimited;
           }},
      argc, argv);
  // With --on-bad-record, the run may have succeeded although every record was set aside for lack of one field.
  for (const Field* field : {&fields.time, &fields.key, &fields.value, &fields.id}) {
    if (status != 0 || !field->is_unknown() || field->misses == 0 || (fields.are_optional && field != &fields.time))
      continue;
    std::fprintf(stderr,
                 "error: no record had the field '%s'. Check its spelling; a nested field takes its whole path\n",
                 field->path.c_str());
    return 1;
  }
  return status;
}
