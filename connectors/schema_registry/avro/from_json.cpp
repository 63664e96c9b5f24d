#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/non_finite.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/schema_registry/avro/branch.hpp>
#include <millrace/connectors/schema_registry/avro/dynamic.hpp>

namespace millrace::detail::avro {
namespace {

// Returns the value times ten to the power of `shift`, or nothing if the result is not a whole number.
std::optional<Int128> whole_of(const Json& value, int shift = 0) {
  const std::optional<Decimal> number =
      value.is_number() || value.is_string() ? Decimal::parse(value.scalar_text()) : std::nullopt;
  const std::optional<Decimal::Floor> floor = number ? number->floor(shift) : std::nullopt;
  return floor && floor->is_exact ? std::optional(floor->value) : std::nullopt;
}

std::optional<Int128> ticks_of(const Node& node, const std::string& text) {
  const std::optional<Timestamp> stamp = parse_rfc3339(node.logical == Node::Logical::date ? text + "T00:00:00" : text);
  if (!stamp) return std::nullopt;
  Int128 nanoseconds = Int128{millis(stamp->time)} * 1'000'000;
  if (const std::size_t point = text.find('.'); point != std::string::npos) {
    const std::string fraction = text.substr(point + 1, text.find_first_not_of("0123456789", point + 1) - point - 1);
    nanoseconds += std::stoi((fraction + "000000000").substr(3, 6));
  }
  return floor_divide(nanoseconds * node.ticks_per_second, Int128{1'000'000'000} * seconds_of(node));
}

std::optional<std::int64_t> number_of(const Node& node, const Json& value) {
  const std::optional<Int128> whole = value.is_number()                     ? whole_of(value)
                                      : value.is_string() && node.is_time() ? ticks_of(node, value.as_string())
                                                                            : std::nullopt;
  if (!whole || *whole != (node.kind == Node::Kind::int32 ? static_cast<std::int32_t>(*whole)
                                                          : static_cast<std::int64_t>(*whole)))
    return std::nullopt;
  return static_cast<std::int64_t>(*whole);
}

}  // namespace

bool suits(const Node& node, const Json& value) {
  if (node.logical == Node::Logical::decimal) return whole_of(value, node.scale).has_value();
  if (node.logical == Node::Logical::json) return true;
  switch (node.kind) {
    case Node::Kind::null:
      return value.is_null();
    case Node::Kind::boolean:
      return value.is_bool();
    case Node::Kind::int32:
    case Node::Kind::int64:
      return number_of(node, value).has_value();
    case Node::Kind::float32:
    case Node::Kind::float64:
      return value.is_number() || non_finite_named(value.scalar_text());
    case Node::Kind::enumeration:
      return value.is_string() && std::ranges::count(node.symbols, value.as_string()) > 0;
    case Node::Kind::array:
      return value.is_array();
    case Node::Kind::map:
    case Node::Kind::record:
      return value.is_object();
    default:
      return value.is_string();
  }
}

namespace {

class JsonEncoder {
 public:
  /// With `in_default`, the value is in the form of a schema's "default": bytes are given as characters, and a decimal
  /// is given as its bytes.
  JsonEncoder(std::string& out, bool in_default, int depth) : out_(out), in_default_(in_default), depth_(depth) {}

  void encode(const Node& node, const Json& value, const Json* outer_tag) const {
    if (node.kind == Node::Kind::choice) return encode_union(node, value, outer_tag);
    const bool is_binary = node.kind == Node::Kind::bytes || node.kind == Node::Kind::fixed;
    if (is_binary && (in_default_ || node.logical != Node::Logical::decimal)) return encode_bytes(node, value);
    if (!suits(node, value)) throw_mismatch(node.described(), value);
    if (is_binary) return append_decimal(node, *whole_of(value, node.scale), out_);
    switch (node.kind) {
      case Node::Kind::boolean:
        return out_.push_back(value.as_bool() ? 1 : 0);
      case Node::Kind::int32:
      case Node::Kind::int64:
        return wire::append_signed(*number_of(node, value), out_);
      case Node::Kind::float32:
        if (value.is_string()) return append_real(static_cast<float>(value.as_double()), out_);
        return append_real(Decimal::parse(value.scalar_text())->to_real<float>(), out_);
      case Node::Kind::float64:
        return append_real(value.as_double(), out_);
      case Node::Kind::string:
        return append_text(
            node.logical == Node::Logical::json && !in_default_ ? value.dump() : as_utf8(value.as_string()), out_);
      case Node::Kind::enumeration:
        return wire::append_signed(std::ranges::find(node.symbols, value.as_string()) - node.symbols.begin(), out_);
      case Node::Kind::array:
      case Node::Kind::map:
        return encode_items(node, value);
      case Node::Kind::record:
        return encode_record(node, value);
      default:
        return;
    }
  }

 private:
  [[nodiscard]] JsonEncoder deeper(bool in_default) const {
    if (depth_ == max_nesting) throw BadRecord(fmt::format("it is nested deeper than {}", max_nesting));
    check_size(out_);
    return {out_, in_default, depth_ + 1};
  }

  void encode_union(const Node& node, const Json& value, const Json* outer_tag) const {
    const Branch branch = choose_branch(node, value, outer_tag, in_default_);
    if (branch.node == nullptr) {
      const bool has_records = node.count(Node::Kind::record) > 1;
      throw_mismatch(
          has_records ? "an object whose \"type\" names one of its union's records" : "one of its union's types",
          value);
    }
    wire::append_signed(std::ranges::find(node.parts, branch.node) - node.parts.begin(), out_);
    encode(*branch.node, *branch.value, nullptr);
  }

  void encode_bytes(const Node& node, const Json& value) const {
    std::string bytes;
    if (!in_default_) read_base64(value.as_string(), bytes);
    for (const char byte : in_default_ ? value.as_string() : "") {
      const bool continues = (byte & 0xc0) == 0x80 && !bytes.empty();
      continues ? void(bytes.back() = static_cast<char>(static_cast<unsigned char>(bytes.back()) << 6 | (byte & 0x3f)))
                : bytes.push_back(byte);
    }
    if (node.kind == Node::Kind::bytes) return append_text(bytes, out_);
    if (bytes.size() != node.size) throw BadRecord(fmt::format("expected {} bytes, found {}", node.size, bytes.size()));
    out_ += bytes;
  }

  void encode_items(const Node& node, const Json& value) const {
    if (value.size() > 0) wire::append_signed(std::ssize(value.elements()), out_);
    for (std::size_t index = 0; index < value.size(); ++index) {
      if (node.kind == Node::Kind::map) append_text(value.names()[index], out_);
      try {
        deeper(in_default_).encode(*node.parts.front(), value.elements()[index], nullptr);
      } catch (const BadRecord& bad) {
        throw_within(index, bad);
      }
    }
    out_.push_back(0);
  }

  void encode_record(const Node& node, const Json& value) const {
    static const Json null;
    for (const Node::Field& field : node.fields) {
      const Json* given = member_of(value, field.name);
      const bool nullable = field.node->count(Node::Kind::null) > 0 && field.node->kind == Node::Kind::choice;
      if (given == nullptr && !field.default_value && !nullable)
        throw BadRecord(field.name, "it is missing, and has no default");
      try {
        deeper(in_default_ || given == nullptr)
            .encode(*field.node,
                    given != nullptr      ? *given
                    : field.default_value ? *field.default_value
                                          : null,
                    member_of(value, "type"));
      } catch (const BadRecord& bad) {
        throw_within(field.name, bad);
      }
    }
  }

  std::string& out_;
  bool in_default_;
  int depth_;
};

}  // namespace

void from_json(const Node& node, const Json& value, std::string& out) {
  JsonEncoder(out, false, 0).encode(node, value, nullptr);
}

}  // namespace millrace::detail::avro
