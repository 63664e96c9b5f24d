#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// A C++ type as data. Each format is an interpreter of these descriptors, compiled once, so that a program pays at
/// compile time only for describing its types. `type.hpp` makes them.
namespace millrace::detail {

using Int128 = __int128_t;

/// Borrows a callable for the length of a call.
template <class... Args>
class Callback {
 public:
  template <class F>
  Callback(const F& function)
      : function_(&function), call_([](const void* self, Args... args) { (*static_cast<const F*>(self))(args...); }) {}

  void operator()(Args... args) const { call_(function_, args...); }

 private:
  const void* function_;
  void (*call_)(const void*, Args...);
};

enum class Kind : std::uint8_t {
  /// `std::monostate`.
  nothing,
  boolean,
  integer,
  real,
  string,
  bytes,
  time,
  duration,
  enumeration,
  optional,
  list,
  set,
  map,
  /// A pair, a tuple or an array.
  tuple,
  variant,
  /// A struct with a Hana declaration.
  record,
  json,
  /// A type with a `CodecOf`.
  custom,
};

struct Type;

/// A member of a record or a tuple, an alternative of a variant, or a name of an enum.
struct Field {
  /// In JSON and CSV.
  std::string_view name;
  const Type* type = nullptr;
  std::size_t offset = 0;
  /// Of an enum's name.
  std::int64_t value = 0;
  /// In C++: the name before any renaming.
  std::string_view member;
  /// In stored state.
  std::uint32_t tag = 0;
  bool defaulted = false;
  /// For Avro: earlier names, and the digits of a decimal, of which there are none for any other member.
  std::vector<std::string_view> aliases;
  int precision = 0;
  int scale = 0;

  [[nodiscard]] void* in(void* object) const { return static_cast<char*>(object) + offset; }
  [[nodiscard]] const void* in(const void* object) const { return static_cast<const char*>(object) + offset; }
};

/// Of one record. Hana's macros stop at fewer.
inline constexpr std::size_t max_fields = 64;

struct Layout {
  std::vector<Field> fields;
  /// A value-initialized record, from which defaults are copied.
  const void* prototype = nullptr;
  /// The struct is known to have members that its declaration leaves out.
  bool has_undeclared = false;
  /// What comes before each of a record's fields in JSON: `,"name":`.
  std::vector<std::string> json_leads;
};

/// Of an optional, whose alternatives are 0 for none and 1 for a value, or of a variant.
struct ChoiceOps {
  std::size_t (*index)(const void* choice);
  /// The value held. Null for an empty optional.
  const void* (*get)(const void* choice);
  /// Switches to an alternative and returns it. A value that was there is kept, for its capacity.
  void* (*select)(void* choice, std::size_t index);
};

/// Of a list, a set or a map. The key is null except in a map.
struct CollectionOps {
  bool is_unordered;
  std::size_t (*size)(const void* collection);
  /// The heap that the collection holds, without what its elements own.
  std::size_t (*own_bytes)(const void* collection);
  void (*for_each)(const void* collection, Callback<const void*, const void*> visit);
  /// To overwrite a collection, call `put` with 0, 1, ..., n - 1, then `finish` with n. `fill` must overwrite all of
  /// the key and the element that it is given.
  void (*put)(void* collection, std::size_t index, Callback<void*, void*> fill);
  void (*finish)(void* collection, std::size_t count);
};

struct CustomOps {
  void (*encode)(const void* value, std::string& out);
  void (*decode)(std::string_view bytes, void* into);
};

struct Type {
  Kind kind = Kind::nothing;
  /// Of an integer.
  bool is_signed = false;
  /// Whether copying its bytes copies it.
  bool is_flat = false;
  std::size_t size = 0;
  void (*assign)(void* to, const void* from) = nullptr;
  /// What an optional or a collection holds; the number that a time, a duration or an enum is at the same address.
  const Type* element = nullptr;
  /// Of a map.
  const Type* key = nullptr;
  /// Of a record, a tuple, a variant or an enum. It is made on first use, which lets a record contain itself.
  const Layout& (*layout)() = nullptr;
  const ChoiceOps* choice = nullptr;
  const CollectionOps* collection = nullptr;
  const CustomOps* custom = nullptr;
  /// A tick of a time or a duration is this fraction of a second.
  std::int64_t tick_numerator = 1;
  std::int64_t tick_denominator = 1;
  /// Of a record, an enum or a custom type: its `type_tag`.
  std::string_view name;
};

/// Applies `rules`, which name their members by offset, and gives the fields their tags. Throws `SetupError`.
[[nodiscard]] Layout record_layout(std::string_view name, const void* prototype, std::initializer_list<Field> fields,
                                   std::initializer_list<Field> rules);
[[nodiscard]] Layout tuple_layout(std::initializer_list<Field> fields);
[[nodiscard]] Layout array_layout(const Type& element, std::size_t count);
[[nodiscard]] Layout variant_layout(std::initializer_list<const Type*> alternatives);

/// Throws `SetupError`, naming `use`, if storing a value of this type would lose members that are not declared.
void require_whole(const Type& type, std::string_view use);

/// An estimate of the heap that `value` owns, beyond its own `sizeof`.
[[nodiscard]] std::size_t heap_bytes(const Type& type, const void* value);

/// False if `heap_bytes` is 0 for every value.
[[nodiscard]] bool owns_heap(const Type& type);

/// The shape as short, stable text, such as `{region:string,shop:i32}`. Types with the same one have the same key
/// bytes.
[[nodiscard]] std::string signature(const Type& type);

}  // namespace millrace::detail
