// A document's id is its key as text. The members of a struct key are joined with the delimiter, and a backslash comes
// before each backslash and each character of the delimiter inside a member. If that text could not be an id, or could
// be another key's id, the id is "sha256:" and the hexadecimal SHA-256 of the key's ordered encoding.
#include <millrace/connectors/elasticsearch/documents.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include <fmt/format.h>
#include <openssl/sha.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::elasticsearch {
namespace {

constexpr std::size_t longest_id = 512;
constexpr std::string_view digest_prefix = "sha256:";
// An index accepts objects that are nested 20 deep.
constexpr std::size_t deepest_mapping = 16;
constexpr std::array<std::string_view, 10> metadata_fields{
    "_field_names", "_id", "_ignored", "_index", "_routing", "_seq_no", "_source", "_type", "_version", "_doc_count"};

// Whether different values of the column always have different texts.
bool has_exact_text(const Column& column) {
  constexpr std::array kinds{Kind::boolean, Kind::integer, Kind::real,     Kind::string,
                             Kind::bytes,   Kind::time,    Kind::duration, Kind::enumeration};
  return std::ranges::count(kinds, column.type->kind) > 0;
}

// A struct gives its members, and any other type gives one field that is called `whole`. A member of that name is
// treated in the same way, which lifts the key and the result out of a window's row.
void add_fields(const Type& type, std::size_t offset, std::string_view whole, std::vector<Column>& fields) {
  if (type.kind != Kind::record) return fields.push_back({std::string(whole), &type, offset});
  for (const Field& field : type.layout().fields) {
    if (field.name == whole) {
      add_fields(*field.type, offset + field.offset, whole, fields);
    } else {
      fields.push_back({std::string(field.name), field.type, offset + field.offset});
    }
  }
}

// `outer` has the structs that contain this type.
Json mapping_of(const Type& type, std::vector<const Type*> outer = {}) {
  const auto plain = [](const char* name) { return Json::object({{"type", name}}); };
  // A value that the field cannot index, such as NaN, stays in the document and cannot be searched for.
  const auto lenient = [&](const char* name) -> Json { return plain(name).set("ignore_malformed", true); };
  switch (type.kind) {
    case Kind::boolean:
      return plain("boolean");
    case Kind::integer:
      return plain(!type.is_decimal() && type.size <= (type.is_signed ? 8U : 4U) ? "long" : "double");
    case Kind::real:
      return lenient("double");
    case Kind::string:
      return plain("text").set("fields", Json::object({{"keyword", plain("keyword").set("ignore_above", 256)}}));
    case Kind::bytes:
      return plain("binary");
    case Kind::time:
      return lenient("date");
    case Kind::enumeration:
      return type.layout().fields.empty() ? mapping_of(*type.element) : plain("keyword");
    case Kind::duration:
    case Kind::optional:
    case Kind::list:
    case Kind::set:
      return mapping_of(*type.element, std::move(outer));
    case Kind::record:
      if (outer.size() < deepest_mapping && std::ranges::count(outer, &type) == 0) {
        outer.push_back(&type);
        Json properties = Json::object();
        for (const Field& field : type.layout().fields) properties.set(field.name, mapping_of(*field.type, outer));
        return Json::object({{"properties", properties}});
      }
      [[fallthrough]];
    default:
      // The data would choose these fields' names and types, and one row could then make the index refuse another.
      return plain("object").set("enabled", false);
  }
}

void append_fields(const std::vector<Column>& fields, const void* object, std::string& out) {
  for (const Column& field : fields) {
    append_quoted(field.name, out);
    append_json(*field.type, field.in(object), out += ':');
    out += ',';
  }
}

}  // namespace

Documents::Documents(const Type& key, const Type& value, std::string delimiter)
    : key_(key),
      delimiter_(std::move(delimiter)),
      id_parts_(spread_columns(key, "key")),
      has_readable_ids_(std::ranges::all_of(id_parts_, has_exact_text)) {
  if (delimiter_.empty() ||
      std::ranges::any_of(delimiter_, [](unsigned char sign) { return std::ispunct(sign) == 0 || sign == '\\'; }))
    throw SetupError("the key delimiter of a read model in Elasticsearch must be punctuation, without a backslash");
  add_fields(key, 0, "key", key_fields_);
  add_fields(value, 0, "value", value_fields_);
  std::set<std::string_view> names;
  for (const auto* fields : {&key_fields_, &value_fields_}) {
    for (const Column& field : *fields) {
      if (!names.insert(field.name).second)
        throw SetupError(
            fmt::format("a document would have two fields '{}'; rename a member, or map it away", field.name));
      if (std::ranges::count(metadata_fields, field.name) > 0)
        throw SetupError(fmt::format("Elasticsearch reserves the name '{}'; rename that field", field.name));
    }
  }
}

std::string Documents::id_of(const void* key) const {
  if (has_readable_ids_) {
    std::string id;
    for (const Column& part : id_parts_) {
      if (&part != id_parts_.data()) id += delimiter_;
      for (const char byte : key_text(*part.type, part.in(key))) {
        if (id_parts_.size() > 1 && (byte == '\\' || delimiter_.find(byte) != std::string::npos)) id += '\\';
        id += byte;
      }
    }
    if (!id.empty() && id.size() <= longest_id && is_utf8(id) && !id.starts_with(digest_prefix)) return id;
  }
  std::string bytes;
  append_ordered(key_, key, bytes);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
             reinterpret_cast<unsigned char*>(digest.data())) == nullptr)
    throw Error("OpenSSL cannot compute SHA-256");
  return std::string(digest_prefix) + hex(digest);
}

std::string Documents::source_of(const void* key, const void* value) const {
  std::string source = "{";
  append_fields(key_fields_, key, source);
  append_fields(value_fields_, value, source);
  close_list('}', source);
  return source;
}

Json Documents::mappings() const {
  Json properties = Json::object();
  for (const auto* fields : {&key_fields_, &value_fields_}) {
    for (const Column& field : *fields) properties.set(field.name, mapping_of(*field.type));
  }
  return Json::object({{"dynamic", false}, {"properties", properties}});
}

}  // namespace millrace::detail::elasticsearch
