#include <millrace/app/correction/row_table.hpp>

#include <atomic>
#include <utility>

#include <fmt/format.h>

namespace millrace::detail {
namespace {

constexpr std::size_t most_buffered_row_bytes = std::size_t{4} << 20;
constexpr std::string_view row_key_prefix = "r";

std::string row_key(const std::string& id) { return std::string(row_key_prefix).append(id); }

OutputRow unpack_row(std::string_view id, std::string_view packed) {
  wire::Reader reader(packed);
  return {std::string(id),
          std::string(reader.bytes()),
          time_at(reader.signed_varint()),
          static_cast<OutputRow::Writer>(reader.byte()),
          static_cast<std::int32_t>(reader.signed_varint()),
          reader.signed_varint(),
          std::string(reader.rest())};
}

}  // namespace

RowTable::RowTable(StateBackends& backends) {
  static std::atomic<int> tables = 0;
  backend_ = backends.open(fmt::format("rows-{}", ++tables));
}

void RowTable::put(const OutputRow& row) {
  std::string packed;
  wire::append_bytes(row.content, packed);
  wire::append_signed(millis(row.time), packed);
  packed.push_back(static_cast<char>(row.writer));
  wire::append_signed(row.partition, packed);
  wire::append_signed(row.version, packed);
  buffer(row.id, std::move(packed.append(row.encoded)));
}

void RowTable::erase(const std::string& id) { buffer(id, std::nullopt); }

std::optional<OutputRow> RowTable::find(const std::string& id) {
  const auto buffered = buffered_.find(id);
  const std::optional<std::string> packed = buffered != buffered_.end() ? buffered->second : backend_->get(row_key(id));
  return packed ? std::optional(unpack_row(id, *packed)) : std::nullopt;
}

void RowTable::for_each(const std::function<void(OutputRow)>& visit) {
  write_buffered();
  for (const auto cursor = backend_->scan(row_key_prefix, row_key_prefix); cursor->valid(); cursor->next())
    visit(unpack_row(cursor->key().substr(row_key_prefix.size()), cursor->value()));
}

void RowTable::buffer(const std::string& id, std::optional<std::string> packed) {
  buffered_bytes_ += sizeof(OutputRow) + id.size() + (packed ? packed->size() : 0);
  buffered_[id] = std::move(packed);
  if (buffered_bytes_ > most_buffered_row_bytes) write_buffered();
}

void RowTable::write_buffered() {
  if (buffered_.empty()) return;
  Changes changes;
  for (const auto& [id, packed] : std::exchange(buffered_, {})) changes.add(row_key(id), packed);
  buffered_bytes_ = 0;
  backend_->write(changes);
}

}  // namespace millrace::detail
