#include <millrace/engine/query/store_reader.hpp>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/query/task_reader.hpp>

namespace millrace::detail {

const Type* RowStoreReader::values() const {
  const StoredRows& rows = *store_.rows;
  return rows.send ? rows.sent : &rows.objects->layout();
}

void RowStoreReader::read(TaskReader& task, std::string_view key, KeyResult& into) const {
  if (const std::optional<std::string> value = task.state().get(task.prefix_of(StoredRows::part).append(key)))
    into.cells.push_back({0, 0, false, {std::string(StoredValue(*value).object)}});
}

void RowStoreReader::list_keys(TaskReader& task, std::size_t most, std::set<std::string>& keys) const {
  task.add_keys(task.prefix_of(StoredRows::part), 0, most, keys);
}

void RowStoreReader::decode(const ResultCell& cell, void* object) const {
  read_stored(store_.rows->objects->layout(), cell.object.data, object, store_.rows->objects->initial());
}

void RowStoreReader::present(const KeyResult& found, const Outlet& outlet) const {
  const StoredRows& rows = *store_.rows;
  const RecordInfo info;
  const Scratch key(*rows.keys);
  const Scratch object(*rows.objects);
  read_ordered(rows.keys->layout(), found.key.data, key.get());
  decode(found.cells.at(0), object.get());
  rows.send ? rows.send(outlet, info, key.get(), object.get()) : outlet.send({info, key.get(), object.get()});
}

}  // namespace millrace::detail
