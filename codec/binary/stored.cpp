// A stored value is a version byte, which is 1, followed by a value. A value is a mark byte, which holds its kind and a
// flag, followed by a body that depends on the kind:
//
//   nothing, boolean            -
//   integer, enumeration        a zigzag varint; if flagged that is the high 64 bits, and a varint of the low follows
//   real                        8 bytes: an IEEE 754 double, as a sortable integer
//   string, bytes, json, custom a varint length and the bytes
//   time, duration              the tick's numerator and denominator as varints, then the count as a value
//   optional                    if flagged, a value
//   list, set, tuple            a varint count, and that many values
//   map                         a varint count, and that many keys, each followed by its value
//   variant                     a tag and a value
//   record                      a varint count, and that many tags, each followed by its value
//
// A tag is a 4-byte little-endian hash of the name of a member or an alternative. Any value can be skipped without
// knowing its type, which is how a reader passes over a member that the struct no longer has.
#include <millrace/codec/binary/stored.hpp>

#include <algorithm>
#include <bit>
#include <bitset>

#include <fmt/format.h>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail {
namespace {

constexpr std::uint8_t stored_version = 1;

/// Limits the depth of recursion. It is enough for any record that was read from JSON.
constexpr int max_stored_depth = 4 * max_nesting;

/// A mark is the number of a `Kind`. This bit is set for a boolean that is true, for an optional that has a value, and
/// for a number that needs more than 64 bits.
constexpr std::uint8_t flag = 0x80;
static_assert(static_cast<int>(Kind::custom) == 17 && static_cast<int>(Kind::optional) == 9,
              "the numbers of the kinds are stored: add a new one at the end");

void append_mark(Kind kind, bool flagged, std::string& out) {
  out.push_back(static_cast<char>(static_cast<std::uint8_t>(kind) | (flagged ? flag : 0)));
}

void append_tag(std::uint32_t tag, std::string& out) {
  for (int shift = 0; shift < 32; shift += 8) out.push_back(static_cast<char>(tag >> shift));
}

void append_integer(Kind kind, Int128 value, std::string& out) {
  const bool wide = value != static_cast<std::int64_t>(value);
  append_mark(kind, wide, out);
  wire::append_signed(static_cast<std::int64_t>(wide ? value >> 64 : value), out);
  if (wide) wire::append_varint(static_cast<std::uint64_t>(value), out);
}

void append_value(const Type& type, const void* value, int depth, std::string& out) {
  if (++depth > max_stored_depth)
    throw Error(fmt::format("a value nested deeper than {} cannot be stored", max_stored_depth));
  switch (type.kind) {
    case Kind::boolean:
      return append_mark(type.kind, as<bool>(value), out);
    case Kind::integer:
      return append_integer(type.kind, load_integer(type, value), out);
    case Kind::enumeration:
      return append_integer(type.kind, load_integer(*type.element, value), out);
    case Kind::optional: {
      const void* held = type.choice->get(value);
      append_mark(type.kind, held != nullptr, out);
      if (held != nullptr) append_value(*type.element, held, depth, out);
      return;
    }
    default:
      append_mark(type.kind, false, out);
  }
  switch (type.kind) {
    case Kind::real:
      return wire::append_sortable(std::bit_cast<std::int64_t>(load_real(type, value)), out);
    case Kind::string:
    case Kind::bytes:
      return wire::append_bytes(text_of(type, value), out);
    case Kind::json:
    case Kind::custom:
      return wire::append_bytes(encoded(type, value), out);
    case Kind::time:
    case Kind::duration:
      wire::append_varint(type.tick_numerator, out);
      wire::append_varint(type.tick_denominator, out);
      return append_value(*type.element, value, depth, out);
    case Kind::list:
    case Kind::set:
    case Kind::map:
      wire::append_varint(type.collection->size(value), out);
      return type.collection->for_each(value, [&](const void* key, const void* element) {
        if (key != nullptr) append_value(*type.key, key, depth, out);
        append_value(*type.element, element, depth, out);
      });
    case Kind::variant: {
      const Field& alternative = alternative_of(type, value);
      append_tag(alternative.tag, out);
      return append_value(*alternative.type, type.choice->get(value), depth, out);
    }
    case Kind::tuple:
    case Kind::record: {
      const std::vector<Field>& fields = type.layout().fields;
      wire::append_varint(fields.size(), out);
      for (const Field& field : fields) {
        if (type.kind == Kind::record) append_tag(field.tag, out);
        append_value(*field.type, field.in(value), depth, out);
      }
      return;
    }
    default:
      return;
  }
}

class StoredReader {
 public:
  StoredReader(std::string_view bytes, bool refuses_renames) : in_(bytes), refuses_renames_(refuses_renames) {}

  void read_all(const Type& type, void* into, const void* initial) {
    if (const int found = in_.byte(); found != stored_version) {
      throw SystemFault(fmt::format("stored data has format {}, not {}: it is corrupt, or from a newer millrace", found,
                                    stored_version));
    }
    read(type, into, 0, initial);
    if (!in_.done()) corrupt();
  }

 private:
  struct Mark {
    Kind kind;
    bool flagged;
  };

  [[noreturn]] static void corrupt() { throw SystemFault("stored data is corrupt"); }

  // This is a system fault, because the current record is not the cause and skipping it would not help.
  [[noreturn]] void changed(const Type& type, std::string_view found) const {
    throw SystemFault(fmt::format(
        "stored data holds {} where the program has {}{}; restore the type, or rename the member to start it afresh",
        found, signature(type), member_.empty() ? "" : fmt::format(" (in the member '{}')", member_)));
  }

  Mark mark(int depth) {
    const std::uint8_t byte = in_.byte();
    const auto kind = static_cast<Kind>(byte & ~flag);
    if (kind > Kind::custom || depth >= max_stored_depth) corrupt();
    return {kind, (byte & flag) != 0};
  }

  std::uint32_t tag() {
    const std::string_view bytes = in_.take(4);
    std::uint32_t tag = 0;
    for (int i = 3; i >= 0; --i) tag = tag << 8 | static_cast<std::uint8_t>(bytes[i]);
    return tag;
  }

  Int128 integer(bool wide) {
    const Int128 first = in_.signed_varint();
    return wide ? first << 64 | in_.varint() : first;
  }

  void read(const Type& type, void* into, int depth, const void* initial = nullptr) {
    const auto [kind, flagged] = mark(depth++);
    if (kind != type.kind) changed(type, name_of(kind));
    switch (kind) {
      case Kind::nothing:
        return;
      case Kind::boolean:
        return store(flagged, into);
      case Kind::integer:
      case Kind::enumeration:
        if (const Int128 value = integer(flagged);
            !store_integer(kind == Kind::integer ? type : *type.element, value, into)) {
          changed(type, fmt::to_string(value));
        }
        return;
      case Kind::real:
        return store_real(type, std::bit_cast<double>(in_.sortable()), into);
      case Kind::string:
      case Kind::bytes:
        return assign_text(in_.bytes(), text_of(type, into));
      case Kind::json:
      case Kind::custom:
        return read_encoded(type, in_.bytes(), into);
      case Kind::time:
      case Kind::duration:
        for (const std::uint64_t expected : {type.tick_numerator, type.tick_denominator}) {
          if (in_.varint() != expected) changed(type, "another unit");
        }
        return read(*type.element, into, depth);
      case Kind::optional:
        if (void* held = type.choice->select(into, flagged ? 1 : 0)) read(*type.element, held, depth);
        return;
      case Kind::list:
      case Kind::set:
      case Kind::map: {
        // No memory is reserved in advance, so a corrupt count runs out of input before it runs out of memory.
        const std::uint64_t count = in_.varint();
        for (std::size_t i = 0; i < count; ++i) {
          type.collection->put(into, i, [&](void* key, void* element) {
            if (key != nullptr) read(*type.key, key, depth);
            read(*type.element, element, depth);
          });
        }
        return type.collection->finish(into, count);
      }
      case Kind::tuple:
        if (in_.varint() != type.layout().fields.size()) changed(type, "a tuple of another length");
        for (const Field& field : type.layout().fields)
          read(*field.type, field.in(into), depth, initial != nullptr ? field.in(initial) : nullptr);
        return;
      case Kind::variant: {
        const std::vector<Field>& alternatives = type.layout().fields;
        const auto found = std::ranges::find(alternatives, tag(), &Field::tag);
        if (found == alternatives.end()) changed(type, "another alternative");
        return read(*found->type, type.choice->select(into, found - alternatives.begin()), depth);
      }
      case Kind::record:
        return read_record(type.layout(), into, depth, initial);
    }
  }

  // Returns the index of the field for a tag, or `fields.size()` if there is none. A value that is stored under a
  // member's own name takes precedence over one under its alias.
  static std::size_t index_of(const std::vector<Field>& fields, std::uint32_t tag,
                              const std::bitset<max_fields>& seen) {
    if (const auto own = std::ranges::find(fields, tag, &Field::tag); own != fields.end()) return own - fields.begin();
    for (std::size_t index = 0; index < fields.size(); ++index) {
      if (!seen[index] && std::ranges::count(fields[index].aliases, tag, tag_of) > 0) return index;
    }
    return fields.size();
  }

  void read_record(const Layout& layout, void* into, int depth, const void* initial) {
    const std::vector<Field>& fields = layout.fields;
    const std::string_view outer = member_;
    std::bitset<max_fields> seen;
    std::bitset<static_cast<std::size_t>(Kind::custom) + 1> skipped_kinds;
    const std::uint64_t count = in_.varint();
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t next = tag();
      const std::size_t index = i < fields.size() && fields[i].tag == next ? i : index_of(fields, next, seen);
      if (index == fields.size()) {
        const wire::Reader before = in_;
        skipped_kinds[static_cast<std::size_t>(mark(depth).kind)] = true;
        in_ = before;
        skip(depth);
        continue;
      }
      const Field& field = fields[index];
      member_ = field.member;
      read(*field.type, field.in(into), depth, initial != nullptr ? field.in(initial) : nullptr);
      seen[index] = true;
    }
    member_ = outer;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (seen[i]) continue;
      const Field& field = fields[i];
      if (refuses_renames_ && skipped_kinds[static_cast<std::size_t>(field.type->kind)]) refuse_rename(field);
      field.type->assign(field.in(into), field.in(initial != nullptr ? initial : layout.prototype));
    }
  }

  [[noreturn]] static void refuse_rename(const Field& field) {
    throw SystemFault(fmt::format(
        "a record that another version of the program has stored lacks the member '{0}', and has an unknown one of "
        "the same kind. If '{0}' is that one's new name, give it the old one with mr::aliased. If not, first run a "
        "version that has both members, until the old one's records have been read",
        field.member));
  }

  void skip(int depth) {
    const auto [kind, flagged] = mark(depth++);
    switch (kind) {
      case Kind::nothing:
      case Kind::boolean:
        return;
      case Kind::integer:
      case Kind::enumeration:
        integer(flagged);
        return;
      case Kind::real:
        in_.sortable();
        return;
      case Kind::string:
      case Kind::bytes:
      case Kind::json:
      case Kind::custom:
        in_.bytes();
        return;
      case Kind::time:
      case Kind::duration:
        in_.varint();
        in_.varint();
        return skip(depth);
      case Kind::optional:
        if (flagged) skip(depth);
        return;
      case Kind::variant:
        tag();
        return skip(depth);
      case Kind::list:
      case Kind::set:
      case Kind::map:
      case Kind::tuple:
      case Kind::record:
        for (std::uint64_t left = in_.varint(); left > 0; --left) {
          if (kind == Kind::record) tag();
          if (kind == Kind::map) skip(depth);
          skip(depth);
        }
    }
  }

  wire::Reader in_;
  bool refuses_renames_;
  /// The innermost member that is being read, for messages.
  std::string_view member_;
};

}  // namespace

// The hash is FNV-1a. Stored state depends on it, so it must not change.
std::uint32_t tag_of(std::string_view name) {
  std::uint32_t hash = 2'166'136'261;
  for (const char c : name) hash = (hash ^ static_cast<std::uint8_t>(c)) * 16'777'619;
  return hash;
}

void append_stored(const Type& type, const void* value, std::string& out) {
  out.push_back(stored_version);
  append_value(type, value, 0, out);
}

void read_stored(const Type& type, std::string_view bytes, void* into, const void* initial) {
  StoredReader(bytes, false).read_all(type, into, initial);
}

void read_in_transit(const Type& type, std::string_view bytes, void* into) {
  StoredReader(bytes, true).read_all(type, into, nullptr);
}

}  // namespace millrace::detail
