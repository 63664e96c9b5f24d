#include <millrace/app/correction/read_model_rows.hpp>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/text/scalar_reader.hpp>
#include <millrace/codec/text/text_rules.hpp>

namespace millrace::detail {
namespace {

// Earlier releases did not record a row's time, but a window's row shows its end. That of a session is no guide.
Time time_in_content(const std::string& content) {
  const Json row = Json::parse(content);
  const Json* end = row.find("window_end");
  if (end == nullptr || !end->is_string()) return time_before_all;
  static const TextRules rules;
  Time time;
  read_time(type_of<Time>(), end->as_string(), rules, &time);
  return time - Duration(1);
}

}  // namespace

OutputRow ReadModelRows::encode(const Record& change) const {
  std::string key;
  append_ordered(model_.keys.layout(), change.key, key);
  model_.destination->check(change.key, key.size());
  OutputRow row{.time = change.info.time};
  wire::append_bytes(key, row.encoded);
  row.encoded.push_back(change.value != nullptr ? 1 : 0);
  if (change.value == nullptr) return row;
  model_.destination->check_value(change.value);
  append_stored(model_.values.layout(), change.value, row.encoded);
  return row;
}

void ReadModelRows::decode(const OutputRow& row, std::int64_t version, WriteBatch& batch) const {
  wire::Reader reader(row.encoded);
  void* key = batch.objects.emplace_back(model_.keys).get();
  read_ordered(model_.keys.layout(), reader.bytes(), key);
  void* value = reader.byte() != 0 ? batch.objects.emplace_back(model_.values).get() : nullptr;
  if (value != nullptr) read_stored(model_.values.layout(), reader.rest(), value);
  batch.changes.push_back({key, value, version, row.time, cluster_.plan.app_id()});
}

void ReadModelRows::preview(std::span<OutputRow> rows) {
  if (rows.empty()) return;
  WriteBatch batch;
  for (const OutputRow& row : rows) decode(row, 0, batch);
  std::vector<Destination::ListedRow> listed =
      model_.writer->with_destination([&](Destination& destination) { return destination.preview(batch.changes); });
  for (std::size_t at = 0; OutputRow& row : rows) {
    row.id = std::move(listed.at(at).id);
    row.content = std::move(listed.at(at++).content);
  }
}

std::string ReadModelRows::obstacle() {
  return model_.destination->can_list() ? "" : "it is a ReadModel of the program's own, whose rows cannot be listed";
}

void ReadModelRows::list(RowTable& held) {
  std::string cursor;
  do {
    cluster_.check_stop();
    for (Destination::ListedRow& row :
         model_.writer->with_destination([&](Destination& destination) { return destination.list(cursor); })) {
      OutputRow::Writer writer = row.application.empty() ? OutputRow::Writer::unknown : OutputRow::Writer::another;
      if (row.application == cluster_.plan.app_id()) writer = OutputRow::Writer::this_application;
      const Time time = row.application.empty() && !has_sessions_ ? time_in_content(row.content) : row.time;
      held.put({.id = std::move(row.id),
                .content = std::move(row.content),
                .time = time,
                .writer = writer,
                .version = row.version});
    }
  } while (!cursor.empty());
}

void ReadModelRows::correct(std::span<const RowCorrection> corrections) {
  cluster_.check_stop();
  WriteBatch writes;
  std::vector<Destination::ListedRow> deletes;
  for (const auto& [held, wanted] : corrections) {
    const std::int64_t version = held ? held->version + 1 : version_for_new_rows_;
    if (wanted) {
      decode(*wanted, version, writes);
    } else {
      deletes.push_back(
          {.id = held->id, .version = version, .time = held->time, .application = cluster_.plan.app_id()});
    }
  }
  model_.writer->with_destination([&](Destination& destination) {
    if (!writes.changes.empty()) destination.write(writes.changes);
    if (!deletes.empty()) destination.erase(deletes);
  });
}

}  // namespace millrace::detail
