#include <millrace/sql/types/descriptors.hpp>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/sql/types/calendar.hpp>

namespace millrace::detail::sql {
namespace {

// The member of a value that a format reads or writes.
enum class Member { number, text, collection, fields };

Member member_for(const DataType& type) {
  if (type.id == TypeId::row) return Member::fields;
  return type.is_nested() ? Member::collection : type.is_text() ? Member::text : Member::number;
}

// A number is at the start of its value, and a collection's functions take the whole value.
template <Member Held, std::size_t Width = 0>
constexpr ChoiceOps nullable_ops{
    .index = [](const void* self) -> std::size_t { return as<Value>(self).is_null ? 0 : 1; },
    .get = [](const void* self) -> const void* {
      const auto& value = as<Value>(self);
      if (value.is_null) return nullptr;
      if constexpr (Held == Member::fields) return value.items().data();
      return Held == Member::text ? &value.text : self;
    },
    .select = [](void* self, std::size_t index) -> void* {
      auto& value = as<Value>(self);
      value.is_null = index == 0;
      if (value.is_null) return nullptr;
      if constexpr (Held == Member::fields) {
        value.mutable_items().resize(Width);
        return value.mutable_items().data();
      }
      return Held == Member::text ? &value.text : self;
    }};

const ChoiceOps& nullable_ops_for(const DataType& type) {
  static constexpr auto rows = []<std::size_t... Width>(std::index_sequence<Width...>) {
    return std::array{&nullable_ops<Member::fields, Width>...};
  }(std::make_index_sequence<max_fields + 1>());
  if (member_for(type) == Member::fields) return *rows.at(type.parts.size());
  return type.is_text() ? nullable_ops<Member::text> : nullable_ops<Member::number>;
}

// A map's key is never null, so a format gets the member that holds it. `KeyMember` is `fields` for an array.
template <Member KeyMember, std::size_t Step = KeyMember == Member::fields ? 1 : 2>
constexpr CollectionOps item_ops{
    .is_unordered = false,
    .size = [](const void* self) { return as<Value>(self).items().size() / Step; },
    .own_bytes = [](const void* self) { return as<Value>(self).items().size_bytes(); },
    .for_each =
        [](const void* self, Callback<const void*, const void*> visit) {
          const std::span<const Value> items = as<Value>(self).items();
          for (std::size_t at = 0; at < items.size(); at += Step)
            visit(Step == 1 ? nullptr : nullable_ops<KeyMember>.get(&items[at]), &items[at + Step - 1]);
        },
    .put =
        [](void* self, std::size_t index, Callback<void*, void*> fill) {
          std::vector<Value>& items = as<Value>(self).mutable_items();
          const std::size_t at = index * Step;
          if (items.size() < at + Step) items.resize(at + Step);
          fill(Step == 1 ? nullptr : nullable_ops<KeyMember>.select(&items[at], 1), &items[at + Step - 1]);
        },
    .finish = [](void* self, std::size_t count) { as<Value>(self).mutable_items().resize(count * Step); }};

// The type of arrays of `T`.
template <class T>
class ArrayObjects final : public ObjectType {
 public:
  ArrayObjects(const Type& layout, std::size_t width) : ObjectType(layout, width * sizeof(T)), width_(width) {}

  void construct(void* storage) const override {
    std::uninitialized_default_construct_n(static_cast<T*>(storage), width_);
  }
  void destroy(void* object) const noexcept override { std::destroy_n(static_cast<T*>(object), width_); }

 private:
  std::size_t width_;
};

// Everything that has been described. It is never destroyed, since other threads may use it while the program exits.
struct Described {
  std::recursive_mutex mutex;
  std::map<std::string, Type> types;
  std::map<std::pair<const Type*, std::size_t>, ArrayObjects<Value>> rows;
  std::map<const Type*, ArrayObjects<Row>> vectors;
  std::set<std::string, std::less<>> names;
  std::deque<Layout> layouts;
  std::deque<Row> prototypes;
};

Described& described() {
  static auto* const all = new Described;
  return *all;
}

// Returns the type that is known under `identity`, and calls `make` for it if there is none.
template <class Make>
const Type& intern(const std::string& identity, const Make& make) {
  const std::scoped_lock lock(described().mutex);
  const auto known = described().types.find(identity);
  return known != described().types.end() ? known->second : described().types.emplace(identity, make()).first->second;
}

std::string_view intern_name(std::string_view name) {
  const std::scoped_lock lock(described().mutex);
  return *described().names.emplace(name).first;
}

bool counts_millis(const DataType& type) { return type.is_timestamp() && type.precision <= 3; }

const Type& describe_scalar(const DataType& type, bool is_external) {
  switch (type.id) {
    case TypeId::boolean:
      return type_of<bool>();
    case TypeId::int8:
      return is_external ? type_of<std::int8_t>() : type_of<std::int64_t>();
    case TypeId::int16:
      return is_external ? type_of<std::int16_t>() : type_of<std::int64_t>();
    case TypeId::int32:
      return is_external ? type_of<std::int32_t>() : type_of<std::int64_t>();
    case TypeId::float32:
      return is_external ? type_of<float>() : type_of<double>();
    case TypeId::float64:
      return type_of<double>();
    case TypeId::string:
      return type_of<std::string>();
    case TypeId::bytes:
      return type_of<Bytes>();
    case TypeId::date:
      return type_of<std::chrono::sys_time<std::chrono::duration<std::int64_t, std::ratio<86'400>>>>();
    case TypeId::timestamp:
    case TypeId::timestamp_ltz:
      return is_external && counts_millis(type) ? type_of<Time>()
                                                : type_of<std::chrono::sys_time<std::chrono::microseconds>>();
    default:
      return type_of<std::int64_t>();
  }
}

// Describes the member that holds a value which is not null.
const Type& describe_member(const DataType& type, Encoding encoding) {
  if (type.id == TypeId::row) {
    std::vector<Field> fields;
    fields.reserve(type.parts.size());
    for (std::size_t index = 0; index < type.parts.size(); ++index)
      fields.push_back(describe_cell(type.parts[index], index, type.names[index], encoding));
    // Avro needs a name for each kind of record.
    return describe_fields(Kind::record, std::move(fields), fmt::format("Row{:08x}", tag_of(to_string(type))));
  }
  return intern(fmt::format("member {} {}", static_cast<int>(encoding), to_string(type)), [&] {
    if (!type.is_nested() && type.id != TypeId::decimal) {
      Type scalar = describe_scalar(type, encoding != Encoding::internal);
      scalar.takes_any_json = type.id == TypeId::string;
      scalar.is_local = type.id == TypeId::date || type.id == TypeId::timestamp;
      return scalar;
    }
    if (type.id == TypeId::decimal) {
      Type decimal = type_of<Int128>();
      decimal.precision = type.precision;
      decimal.scale = type.scale;
      decimal.rounds = encoding != Encoding::exact;
      return decimal;
    }
    Type collection{.kind = Kind::list,
                    .size = sizeof(Value),
                    .copy = assign_value<Value>,
                    .element = &describe_value(type.parts.back(), encoding),
                    .collection = &item_ops<Member::fields>};
    if (type.id == TypeId::array) return collection;
    collection.kind = Kind::map;
    collection.key = &describe_member(type.parts.front(), encoding);
    collection.collection = type.parts.front().is_text() ? &item_ops<Member::text> : &item_ops<Member::number>;
    return collection;
  });
}

}  // namespace

bool differs_externally(const DataType& type) {
  return (type.is_integer() && type.id != TypeId::int64) || type.id == TypeId::float32 ||
         (type.is_timestamp() && type.precision < most_timestamp_digits) ||
         std::ranges::any_of(type.parts, differs_externally);
}

void from_external(const DataType& type, Value& value) {
  if (value.is_null) return;
  if (type.is_integer()) {
    value.integer = static_cast<std::int64_t>(load_integer(describe_scalar(type, true), &value.integer));
  } else if (type.id == TypeId::float32) {
    value.real = load<float>(&value.real);
  } else if (type.is_timestamp()) {
    if (counts_millis(type) && __builtin_mul_overflow(value.integer, 1000, &value.integer))
      throw BadRecord("the time is too far from 1970 for a TIMESTAMP");
    if (type.precision != 3) value.integer = truncate_timestamp(value.integer, type.precision);
  } else if (type.is_nested()) {
    for (std::size_t index = 0; Value& item : value.mutable_items())
      from_external(type.parts[index++ % type.parts.size()], item);
  }
}

// Only the low bytes of a small integer are read, and those come first.
void to_external(const DataType& type, Value& value) {
  static_assert(std::endian::native == std::endian::little);
  if (value.is_null) return;
  if (type.id == TypeId::float32) {
    store(static_cast<float>(value.real), &value.real);
  } else if (counts_millis(type)) {
    value.integer = floor_div(value.integer, 1000);
  } else if (type.is_nested()) {
    for (std::size_t index = 0; Value& item : value.mutable_items())
      to_external(type.parts[index++ % type.parts.size()], item);
  }
}

const Type& describe_value(const DataType& type, Encoding encoding) {
  return intern(fmt::format("value {} {}", static_cast<int>(encoding), to_string(type)), [&] {
    return Type{.kind = Kind::optional,
                .size = sizeof(Value),
                .copy = assign_value<Value>,
                .element = &describe_member(type, encoding),
                .choice = &nullable_ops_for(type)};
  });
}

Field describe_cell(const DataType& type, std::size_t index, std::string_view name, Encoding encoding,
                    bool is_nullable) {
  Field field{.name = name, .type = &describe_value(type, encoding), .offset = index * sizeof(Value)};
  if (is_nullable) return field;
  const Value sample = Value::of_integer(0);
  field.offset += static_cast<const char*>(field.type->choice->get(&sample)) - reinterpret_cast<const char*>(&sample);
  field.type = field.type->element;
  return field;
}

const Type& describe_fields(Kind kind, std::vector<Field> fields, std::string_view name) {
  if (kind == Kind::record && fields.size() > max_fields) {
    throw SetupError(
        fmt::format("a record is read or written with {} columns, and the limit is {}; select only those that you need",
                    fields.size(), max_fields));
  }
  std::string identity = fmt::format("{} {}", name_of(kind), name);
  std::size_t size = 0;
  for (Field& field : fields) {
    field.name = intern_name(field.name);
    identity += fmt::format(" {:?} {} {} {}", field.name, fmt::ptr(field.type), field.offset, field.precision);
    size = std::max(size, field.offset + field.type->size);
  }
  return intern(identity, [&] {
    const Row& nulls = described().prototypes.emplace_back(size / sizeof(Value) + 1);
    const Layout& layout = described().layouts.emplace_back(
        kind == Kind::record ? record_layout(name, nulls.data(), fields, {}) : Layout{.fields = fields});
    return Type{.kind = kind, .size = size, .made_layout = &layout, .name = intern_name(name)};
  });
}

const ObjectType& row_objects(const Type& layout, std::size_t width) {
  const std::scoped_lock lock(described().mutex);
  return described().rows.try_emplace({&layout, width}, layout, width).first->second;
}

const ObjectType& row_objects(const std::vector<DataType>& types) {
  std::vector<Field> fields;
  fields.reserve(types.size());
  for (const DataType& type : types) fields.push_back(describe_cell(type, fields.size()));
  return row_objects(describe_fields(Kind::tuple, std::move(fields)), types.size());
}

const ObjectType& vector_objects(const Type& element) {
  const Type& list = intern(fmt::format("vector {}", fmt::ptr(&element)), [&] {
    return Type{.kind = Kind::list,
                .size = sizeof(Row),
                .copy = assign_value<Row>,
                .element = &element,
                .collection = &collection_ops<Row, Kind::list>};
  });
  const std::scoped_lock lock(described().mutex);
  return described().vectors.try_emplace(&list, list, 1).first->second;
}

void append_value_key(const DataType& type, const Value& value, std::string& out) {
  out.push_back(value.is_null ? 0 : 1);
  if (value.is_null) return;
  if (type.is_text()) return append_key(value.text, out);
  if (type.is_real()) return append_key(value.real, out);
  if (type.id == TypeId::decimal) return append_key(value.decimal, out);
  if (type.id == TypeId::boolean) return append_key(value.boolean, out);
  if (type.id == TypeId::row) return append_row_key(type.parts, value.items().data(), out);
  if (type.id != TypeId::array) return append_key(value.integer, out);
  for (const Value& element : value.items()) append_value_key(type.parts.front(), element, out += '\1');
  out.push_back(0);
}

void append_row_key(const std::vector<DataType>& types, const Value* row, std::string& out) {
  for (const DataType& type : types) append_value_key(type, *row++, out);
}

}  // namespace millrace::detail::sql
