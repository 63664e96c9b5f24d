#include <millrace/connectors/redis/redis.hpp>

#include <sstream>

#include <fmt/format.h>

#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/text/columns.hpp>
#include <millrace/connectors/redis/client.hpp>

namespace millrace::detail::redis {
namespace {

// The hash of versions maps each row's name to "VERSION TIME APPLICATION", where the event time is in milliseconds.
// Earlier releases wrote only the version. It is microseconds since 1970, which Lua's numbers hold exactly.
//
// This script's first key is that hash, and the other keys are the rows. Each row has two arguments: its entry for the
// hash, and its JSON, which is empty for a delete.
constexpr const char* apply_script = R"(
for i = 2, #KEYS do
  local version, value = ARGV[2 * i - 3], ARGV[2 * i - 2]
  if tonumber(version:match('%d+')) > tonumber((redis.call('HGET', KEYS[1], KEYS[i]) or '0'):match('%d+')) then
    if value == '' then redis.call('DEL', KEYS[i]) else redis.call('SET', KEYS[i], value) end
    redis.call('HSET', KEYS[1], KEYS[i], version)
  end
end
return 0)";

// Returns the next cursor, and then the name, the entry in the hash and the JSON of some rows.
constexpr const char* list_script = R"(
local scan = redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', 1000)
local reply = {scan[1]}
for i = 1, #scan[2], 2 do
  local value = redis.call('GET', scan[2][i])
  if value then
    for _, part in ipairs({scan[2][i], scan[2][i + 1], value}) do reply[#reply + 1] = part end
  end
end
return reply)";

void append_escaped(std::string_view text, std::string_view special, std::string& out) {
  for (const char byte : text) {
    if (special.find(byte) != std::string_view::npos) out += '\\';
    out += byte;
  }
}

class RedisKeys final : public Destination {
 public:
  RedisKeys(const RedisOptions& options, const Type& key, const Type& value)
      : client_(options),
        prefix_(options.prefix),
        versions_(prefix_ + "#versions"),
        keys_(spread_columns(key, "key")),
        value_(value) {
    if (prefix_.empty()) throw SetupError("a read model in Redis needs a .prefix");
  }

  void write(std::span<const Change> changes) override { write_rows(preview(changes)); }

  [[nodiscard]] bool can_list() const override { return true; }

  std::vector<ListedRow> list(std::string& cursor) override {
    std::vector<std::string> reply = client_.call("EVAL", {list_script, "1", versions_, cursor.empty() ? "0" : cursor});
    cursor = reply.at(0) == "0" ? "" : reply.at(0);
    std::vector<ListedRow> rows;
    for (std::size_t at = 1; at + 2 < reply.size(); at += 3) {
      ListedRow& row = rows.emplace_back(std::move(reply[at]), std::move(reply[at + 2]));
      std::istringstream entry(reply[at + 1]);
      if (std::int64_t time = 0; entry >> row.version >> time >> row.application) row.time = time_at(time);
    }
    return rows;
  }

  std::vector<ListedRow> preview(std::span<const Change> changes) override {
    std::vector<ListedRow> rows;
    for (const Change& change : changes) {
      rows.push_back({name_of(change.key), "", change.version, change.time, std::string(change.application)});
      if (change.value != nullptr) append_json(value_, change.value, rows.back().content);
    }
    return rows;
  }

  void erase(std::span<const ListedRow> rows) override { write_rows(rows); }

  bool is_empty() override {
    std::string pattern;
    append_escaped(prefix_, R"(\*?[])", pattern);
    std::vector<std::string> reply{"0"};
    do {
      reply = client_.call("SCAN", {reply.at(0), "MATCH", pattern + ":*", "COUNT", "10000"});
    } while (reply.size() == 1 && reply.front() != "0");
    return reply.size() == 1 && client_.call("EXISTS", {versions_}).at(0) == "0";
  }

 private:
  void write_rows(std::span<const ListedRow> rows) {
    std::vector<std::string> arguments{apply_script, std::to_string(rows.size() + 1), versions_};
    for (const ListedRow& row : rows) arguments.push_back(row.id);
    for (const ListedRow& row : rows) {
      arguments.push_back(fmt::format("{} {} {}", row.version, millis(row.time), row.application));
      arguments.push_back(row.content);
    }
    client_.call("EVAL", arguments);
  }

  // Timestamps contain a fixed number of colons, so they need no escaping.
  [[nodiscard]] std::string name_of(const void* key) const {
    std::string name = prefix_;
    for (const Column& part : keys_) {
      const bool is_plain = keys_.size() == 1 || part.type->kind == Kind::time;
      append_escaped(key_text(*part.type, part.in(key)), is_plain ? "" : R"(\:)", name += ':');
    }
    return name;
  }

  Client client_;
  std::string prefix_;
  std::string versions_;
  std::vector<Column> keys_;
  const Type& value_;
};

}  // namespace
}  // namespace millrace::detail::redis

millrace::AnyReadModel millrace::redis_keys(const RedisOptions& options) {
  return [options](const detail::Type& key, const detail::Type& value) {
    return std::make_shared<detail::redis::RedisKeys>(options, key, value);
  };
}
