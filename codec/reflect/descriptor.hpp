#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Instantiating every format for every user type would make programs slow to compile. So a type is described once, as
/// data, and each format is an interpreter of these descriptors that is compiled into the library. `type.hpp` builds
/// the descriptors.
namespace millrace::detail {

using Int128 = __int128_t;

/// A reference to a callable. It does not own the callable, so use it only as a parameter.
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
  /// The name in JSON and CSV.
  std::string_view name;
  const Type* type = nullptr;
  std::size_t offset = 0;
  /// For the name of an enum value, that value.
  std::int64_t value = 0;
  /// The member's name in C++, before any `renamed` rule.
  std::string_view member;
  /// The hash of the name, which identifies the field in stored state.
  std::uint32_t tag = 0;
  bool defaulted = false;
  /// The earlier names from `aliased` rules, and the digits from a `decimal` rule. Without that rule, both numbers are
  /// 0.
  std::vector<std::string_view> aliases;
  int precision = 0;
  int scale = 0;

  [[nodiscard]] void* in(void* object) const { return static_cast<char*>(object) + offset; }
  [[nodiscard]] const void* in(const void* object) const { return static_cast<const char*>(object) + offset; }
};

/// The most fields that a record may have. Hana's macros accept fewer than this.
inline constexpr std::size_t max_fields = 64;

struct Layout {
  std::vector<Field> fields;
  /// A value-initialized record, from which defaults are copied.
  const void* prototype = nullptr;
  /// True if the struct is known to have members that its Hana declaration leaves out.
  bool has_undeclared = false;
  /// The JSON text that comes before the value of each field: `,"name":`.
  std::vector<std::string> json_prefixes;
};

/// The operations on a variant or an optional. An optional has alternative 0 when it is empty, and 1 when it has a
/// value.
struct ChoiceOps {
  std::size_t (*index)(const void* choice);
  /// Returns the value that is held, or null for an empty optional.
  const void* (*get)(const void* choice);
  /// Switches to an alternative, and returns its value. If that alternative is already held, its value is kept so that
  /// its memory can be reused.
  void* (*select)(void* choice, std::size_t index);
};

/// The operations on a list, a set or a map. The callbacks take a key and an element, and the key is null except in a
/// map.
struct CollectionOps {
  bool is_unordered;
  std::size_t (*size)(const void* collection);
  /// Returns the heap bytes of the collection itself, without those that its elements own.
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

/// Describes one C++ type, as `type_of<T>()` returns it, or a type that is made at run time. Which members are set
/// depends on `kind`. Formats remember types by their addresses, so a type must live as long as the program.
struct Type {
  void assign(void* to, const void* from) const {
    if (copy != nullptr) return copy(to, from);
    for (const Field& field : layout().fields) field.type->assign(field.in(to), field.in(from));
  }

  [[nodiscard]] bool has_layout() const { return build_layout != nullptr || made_layout != nullptr; }
  /// Returns the fields of a record, a tuple, a variant or an enum.
  [[nodiscard]] const Layout& layout() const { return made_layout != nullptr ? *made_layout : build_layout(); }

  [[nodiscard]] bool is_decimal() const { return precision != 0; }

  Kind kind = Kind::nothing;
  /// Set only for an integer.
  bool is_signed = false;
  /// True if the type is trivially copyable.
  bool is_flat = false;
  std::size_t size = 0;
  /// A record or a tuple that is made at run time has no such function, and is copied field by field.
  void (*copy)(void* to, const void* from) = nullptr;
  /// For an optional or a collection, the type of its elements. For a time, a duration or an enum, the underlying
  /// number, which is at the same address.
  const Type* element = nullptr;
  /// For a map, the type of its keys.
  const Type* key = nullptr;
  /// The layout of a C++ type is built on first use, so that a record can contain its own type.
  const Layout& (*build_layout)() = nullptr;
  const Layout* made_layout = nullptr;
  const ChoiceOps* choice = nullptr;
  const CollectionOps* collection = nullptr;
  const CustomOps* custom = nullptr;
  /// A tick of a time or a duration is this fraction of a second.
  std::int64_t tick_numerator = 1;
  std::int64_t tick_denominator = 1;
  /// For a record, an enum or a custom type, its `type_tag`.
  std::string_view name;
  /// A decimal is an integer that holds a number's digits, of which `scale` are after the point. Unlike a member with
  /// the `decimal` rule, it is read and written with its point.
  int precision = 0;
  int scale = 0;
  /// Whether a number with more digits after its point is rounded to the scale. Otherwise it is refused.
  bool rounds = false;
  /// Whether a string takes any other JSON value as that value's text.
  bool takes_any_json = false;
  /// Whether a time is what a clock or a calendar shows, and not an instant.
  bool is_local = false;
};

/// Builds the layout of a record: applies the `rules`, which identify their members by offset, and gives each field its
/// tag. Throws `SetupError` if a rule names an undeclared member, or two fields have the same name or tag.
[[nodiscard]] Layout record_layout(std::string_view name, const void* prototype, std::vector<Field> fields,
                                   std::initializer_list<Field> rules);
[[nodiscard]] Layout tuple_layout(std::initializer_list<Field> fields);
[[nodiscard]] Layout array_layout(const Type& element, std::size_t count);
[[nodiscard]] Layout variant_layout(std::initializer_list<const Type*> alternatives);

/// Throws `SetupError` if `type` contains a struct with undeclared members, which encoding would lose. The message
/// starts with `use`.
void require_whole(const Type& type, std::string_view use);

/// Estimates the heap bytes that `value` owns, not counting its own `sizeof`.
[[nodiscard]] std::size_t heap_bytes(const Type& type, const void* value);

/// Returns false if `heap_bytes` is 0 for every value of the type.
[[nodiscard]] bool owns_heap(const Type& type);

/// Returns the structure of a type as short, stable text, such as `{region:string,shop:i32}`. Types with the same
/// signature encode keys in the same way.
[[nodiscard]] std::string signature(const Type& type);

}  // namespace millrace::detail
