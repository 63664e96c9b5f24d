#include <millrace/engine/transfer/state_line.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

bool reads_back(const Type& type, const void* object, std::string_view json, void* spare) {
  try {
    read_json(type, json, rules_or_default(nullptr), spare);
  } catch (const BadRecord&) {
    return false;
  }
  // Compare the ordered bytes. Unlike the stored bytes, they do not depend on the order of a hash table.
  std::string before;
  std::string after;
  append_ordered(type, object, before);
  append_ordered(type, spare, after);
  return before == after;
}

}  // namespace

std::string unknown_file_version(std::int64_t version) {
  return fmt::format("the file has version {}, and this program knows versions {} and {}", version, state_file_version,
                     savepoint_version);
}

void StateLineWriter::begin_member(std::string_view name) {
  text_ += text_.empty() ? '{' : ',';
  append_quoted(name, text_);
  text_ += ':';
}

StateLineWriter& StateLineWriter::add(std::string_view name, const Json& value) {
  begin_member(name);
  value.dump(text_);
  return *this;
}

StateLineWriter& StateLineWriter::add_time(std::string_view name, Time time) {
  return time == time_before_all ? *this : add(name, to_string(time));
}

StateLineWriter& StateLineWriter::add_object(std::string_view name, const Type& type, const void* object,
                                             Scratch& spare) {
  std::string text;
  append_json(type, object, text, WholeReals::pointed);
  if (reads_back(type, object, text, spare.reset())) {
    begin_member(name);
    text_ += text;
    return *this;
  }
  std::string stored;
  append_stored(type, object, stored);
  text.clear();
  append_base64(stored, text);
  return add(std::string(name) + "_bytes", text);
}

StateLine::StateLine(std::string_view text) : json_(Json::parse(text)) {
  if (!json_.is_object()) throw_mismatch("an object", json_);
}

void StateLine::allow_only(std::initializer_list<std::string_view> names) const {
  for (const std::string& name : json_.names()) {
    if (name == "kind" || std::ranges::count(names, name) > 0) continue;
    throw BadRecord(name, fmt::format("a line of this kind has no such member{}{}", names.size() > 0 ? ", only " : "",
                                      fmt::join(names, ", ")));
  }
}

void StateLine::read_json_member(std::string_view name, const Type& type, void* into) const {
  const Json* member = json_.find(name);
  if (member == nullptr) throw BadRecord(std::string(name), "it is missing");
  try {
    read_json(type, member->dump(), rules_or_default(nullptr), into);
  } catch (const BadRecord& fault) {
    throw_within(name, fault);
  }
}

void StateLine::read_object(const std::string& name, const Type& type, void* into) const {
  const std::string as_bytes = name + "_bytes";
  if (!has(as_bytes)) return read_json_member(name, type, into);
  if (has(name)) throw BadRecord(name, fmt::format("the line has {} too; keep one of them", as_bytes));
  const auto stored = get<Bytes>(as_bytes);
  try {
    read_stored(type, stored.data, into);
  } catch (const Error& error) {
    throw BadRecord(as_bytes, error.what());
  }
}

}  // namespace millrace::detail
