#include <millrace/connectors/schema_registry/avro/binary.hpp>

#include <bit>
#include <cstring>

#include <fmt/format.h>

#include <millrace/codec/binary/wire.hpp>

namespace millrace::detail::avro {

static_assert(std::endian::native == std::endian::little, "reals and words are copied as they lie in memory");

namespace {

constexpr std::size_t word_size = 8;

std::uint64_t word_at(std::string_view bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data(), word_size);
  return word;
}

// Returns a mask with the top bit set in each byte that would end a varint.
std::uint64_t last_bytes_in(std::uint64_t word) { return ~word & 0x8080'8080'8080'8080; }

std::int64_t from_zigzag(std::uint64_t zigzag) { return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1))); }

}  // namespace

void Input::cut_short() { throw CutShort(); }
void Input::too_many() { throw BadRecord("it claims far more values than it has bytes"); }
void Input::too_deep() { throw BadRecord(fmt::format("it is nested deeper than {}", max_nesting)); }

void Input::no_such_index(std::int64_t found, std::size_t count) {
  throw BadRecord(fmt::format("it chooses number {} of a union or an enum that has {}", found, count));
}

void Input::left_over() const {
  throw BadRecord(fmt::format("{} bytes follow its value, so it was written under another schema", rest_.size()));
}

std::int64_t Input::long_number() {
  // A varint's length is hard for the processor to predict, so a varint of up to eight bytes is read without a loop.
  if (const std::uint64_t ends = rest_.size() >= word_size ? last_bytes_in(word_at(rest_)) : 0) {
    std::uint64_t bits = word_at(rest_) & (ends ^ (ends - 1));
    bits = (bits & 0x007f'007f'007f'007f) | (bits & 0x7f00'7f00'7f00'7f00) >> 1;
    bits = (bits & 0x0000'3fff'0000'3fff) | (bits & 0x3fff'0000'3fff'0000) >> 2;
    rest_.remove_prefix(std::countr_zero(ends) / 8 + 1);
    return from_zigzag((bits & 0x0fff'ffff) | (bits >> 32) << 28);
  }
  std::uint64_t zigzag = 0;
  for (std::size_t index = 0; index < rest_.size(); ++index) {
    const auto byte = static_cast<std::uint8_t>(rest_[index]);
    if (index == 9 && byte > 1) throw BadRecord("a number in it has over 64 bits");
    zigzag |= std::uint64_t{byte & 0x7fU} << (7 * index);
    if (byte >= 0x80) continue;
    rest_.remove_prefix(index + 1);
    return from_zigzag(zigzag);
  }
  throw CutShort();
}

bool Input::boolean() {
  const char byte = take(1).front();
  if (byte != 0 && byte != 1) throw BadRecord("a boolean in it is neither 0 nor 1");
  return byte == 1;
}

void Input::skip_other(const Node& node) {
  switch (node.kind) {
    case Node::Kind::null:
      return;
    case Node::Kind::boolean:
      return void(boolean());
    case Node::Kind::int32:
    case Node::Kind::int64:
    case Node::Kind::string:
    case Node::Kind::record:
      return skip(node);
    case Node::Kind::float32:
      return void(take(4));
    case Node::Kind::float64:
      return void(take(8));
    case Node::Kind::bytes:
    case Node::Kind::fixed:
      return void(bytes(node));
    case Node::Kind::enumeration:
      return void(index(node.symbols.size()));
    case Node::Kind::choice:
      return skip(*node.parts[index(node.parts.size())]);
    case Node::Kind::array:
    case Node::Kind::map:
      return void(items([&](std::size_t) {
        if (node.kind == Node::Kind::map) bytes();
        skip(*node.parts.front());
      }));
  }
}

// Most records consist almost entirely of short strings and numbers. Those are skipped through a local copy of the
// position, which stays in a register.
void Input::skip_record(const Node& record) {
  const Level level(*this);
  count_value(record.skip_steps.size());
  std::string_view rest = rest_;
  for (const Node::SkipStep& step : record.skip_steps) {
    if (rest.size() >= word_size) {
      const std::uint64_t word = word_at(rest);
      if (step.kind == Node::Kind::string && (word & 0x81) == 0 && (word & 0x7f) / 2 < rest.size()) {
        rest.remove_prefix((word & 0x7f) / 2 + 1);
        continue;
      }
      if ((step.kind == Node::Kind::int64 || step.kind == Node::Kind::int32) && last_bytes_in(word) != 0) {
        rest.remove_prefix(std::countr_zero(last_bytes_in(word)) / 8 + 1);
        continue;
      }
    }
    rest_ = rest;
    skip(step.kind == Node::Kind::choice ? *step.node->parts[index(step.node->parts.size())] : *step.node);
    rest = {rest_.data(), rest_.size()};
  }
  rest_ = rest;
}

void append_text(std::string_view bytes, std::string& out) {
  wire::append_signed(std::ssize(bytes), out);
  out += bytes;
}

void append_decimal(const Node& node, Int128 digits, std::string& out) {
  std::string bytes;
  for (Int128 rest = digits; bytes.empty() || rest != (static_cast<signed char>(bytes.front()) < 0 ? -1 : 0);
       rest >>= 8)
    bytes.insert(bytes.begin(), static_cast<char>(rest));
  const bool fixed = node.kind == Node::Kind::fixed;
  if (std::ssize(fmt::to_string(digits)) - (digits < 0 ? 1 : 0) > node.precision || (fixed && bytes.size() > node.size))
    throw BadRecord(fmt::format("{} does not fit a {}", decimal_text(digits, node.scale), node.described()));
  fixed ? void(out.append(node.size - bytes.size(), digits < 0 ? '\xff' : '\0').append(bytes))
        : append_text(bytes, out);
}

}  // namespace millrace::detail::avro
