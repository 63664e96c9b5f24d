#include <millrace/codec/json/json_reader.hpp>

#include <algorithm>
#include <bit>
#include <exception>

#include <fmt/format.h>

#include <millrace/codec/json/bare_words.hpp>
#include <millrace/codec/json/json_editor.hpp>
#include <millrace/codec/json/json_scanner.hpp>
#include <millrace/codec/json/opaque.hpp>
#include <millrace/codec/reflect/field_names.hpp>
#include <millrace/codec/reflect/short_text.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/scalar_reader.hpp>

namespace millrace::detail {
namespace {

using Value = JsonScanner::Value;

constexpr bool starts_number(char first) { return first == '-' || is_digit(first); }

/// Reads any value into a `Json`. Returns true if an object within the value repeats a name.
bool read_dynamic(JsonScanner& in, Value& value, Json& into) {
  JsonEditor editor(into);
  bool repeats = false;
  switch (const char first = JsonScanner::first_char(value)) {
    case '{': {
      std::size_t count = 0;
      JsonScanner::Object object = JsonScanner::object(value);
      in.for_each_member(object, [&](std::string_view name, Value& member) {
        repeats |= read_dynamic(in, member, editor.member(count++, name));
      });
      editor.finish(Json::Kind::object, count);
      return editor.merge_repeats() || repeats;
    }
    case '[':
      editor.finish(Json::Kind::array, in.for_each_element(value, [&](std::size_t index, Value& element) {
        repeats |= read_dynamic(in, element, editor.element(index));
      }));
      return repeats;
    case '"':
      editor.set_scalar(Json::Kind::string, in.content(value));
      return false;
    default:
      const std::string_view token = JsonScanner::token(value);
      if (first == 'n') {
        editor.set_scalar(Json::Kind::null, "");
      } else {
        editor.set_scalar(starts_number(first) ? Json::Kind::number : Json::Kind::boolean, token);
      }
      return false;
  }
}

/// How well a type suits a JSON value, from worst to best. `quoted` means a number within a string.
enum class Fit { none, quoted, possible, natural };

/// Rates a variant's alternative against the JSON value that starts with `token`.
Fit fit_of(const Type& type, std::string_view token) {
  const char first = token.front();
  const auto when = [](bool suits, Fit fit = Fit::natural) { return suits ? fit : Fit::none; };
  switch (type.kind) {
    case Kind::nothing:
      return when(first == 'n');
    case Kind::boolean:
      return when(first == 't' || first == 'f');
    case Kind::integer:
    case Kind::real: {
      if (first == '"') return Fit::quoted;
      const bool whole = token.find_first_of(".eE") == std::string_view::npos;
      return when(starts_number(first), whole == (type.kind == Kind::integer) ? Fit::natural : Fit::possible);
    }
    case Kind::string:
    case Kind::bytes:
      return when(first == '"');
    case Kind::time:
    case Kind::duration:
    case Kind::enumeration:
      return first == '"' ? Fit::natural : when(starts_number(first), Fit::possible);
    case Kind::optional:
      return first == 'n' ? Fit::natural : fit_of(*type.element, token);
    case Kind::list:
    case Kind::set:
    case Kind::tuple:
      return when(first == '[');
    case Kind::map:
    case Kind::record:
      return when(first == '{');
    case Kind::variant: {
      Fit best = Fit::none;
      for (const Field& alternative : type.layout().fields) best = std::max(best, fit_of(*alternative.type, token));
      return best;
    }
    default:
      return Fit::possible;
  }
}

class TypedReader {
 public:
  TypedReader(JsonScanner& in, const TextRules& rules) : in_(in), rules_(rules) {}

  /// The most common kinds of value are read inline, so that the parser's state stays in registers.
  [[gnu::always_inline]] void read(const Type& type, Value& value, void* into) {
    if (type.kind == Kind::string && JsonScanner::first_char(value) == '"') {
      return assign_text(in_.content(value), as<std::string>(into));
    }
    std::int64_t whole = 0;
    if (type.kind == Kind::integer && !type.is_decimal() && JsonScanner::read_short_integer(value, whole) &&
        store_integer(type, whole, into))
      return;
    if (type.kind == Kind::record && JsonScanner::first_char(value) == '{')
      return read_record(type.layout(), value, into);
    read_other(type, value, into);
  }

  /// Returns true if the object that was last read into a struct had fields, but none that the struct declares.
  [[nodiscard]] bool found_only_other_fields() const { return found_only_other_fields_; }

 private:
  [[gnu::noinline]] void read_other(const Type& type, Value& value, void* into) {
    const char first = JsonScanner::first_char(value);
    switch (type.kind) {
      case Kind::integer:
      case Kind::real:
        if (first == '"') return read_quoted_number(type, in_.content(value), rules_, into);
        if (!starts_number(first)) break;
        return read_number_token(type, value, into);
      case Kind::time:
        if (first == '"') return read_time(type, in_.content(value), rules_, into);
        if (!starts_number(first)) break;
        return read_numeric_time(type, JsonScanner::token(value), rules_, into);
      case Kind::string:
        if (!type.takes_any_json || first == 'n') break;
        return read_as_text(value, as<std::string>(into));
      case Kind::record:
        break;
      case Kind::optional:
        if (first != 'n') return read(*type.element, value, type.choice->select(into, 1));
        type.choice->select(into, 0);
        return in_.skip(value);
      default:
        if (read_rarer(type, first, value, into)) return;
    }
    mismatch(type, value);
  }

  [[gnu::noinline]] void read_as_text(Value& value, std::string& into) {
    Json any;
    read_dynamic(in_, value, any);
    any.dump(into.erase());
  }

  [[noreturn, gnu::cold]] static void mismatch(const Type& type, Value& value) {
    throw_mismatch(expectation_of(type), JsonScanner::token(value));
  }

  /// Reads the less common kinds. Returns false if the JSON value is of the wrong kind.
  [[gnu::noinline]] bool read_rarer(const Type& type, char first, Value& value, void* into) {
    if (fit_of(type, JsonScanner::token(value)) == Fit::none) return false;
    switch (type.kind) {
      case Kind::boolean:
        store(first == 't', into);
        return true;
      case Kind::enumeration:
        if (type.layout().fields.empty() == (first == '"')) return false;
        [[fallthrough]];
      case Kind::bytes:
      case Kind::duration:
        if (first == '"') {
          read_text(type, in_.content(value), rules_, into);
        } else {
          read_number_token(type, value, into);
        }
        return true;
      case Kind::list:
      case Kind::set:
        type.collection->finish(into, in_.for_each_element(value, [&](std::size_t index, Value& element) {
          type.collection->put(into, index, [&](void*, void* slot) { read(*type.element, element, slot); });
        }));
        return true;
      case Kind::map:
        read_map(type, value, into);
        return true;
      case Kind::tuple:
        read_tuple(type, value, into);
        return true;
      case Kind::variant:
        read_variant(type, value, into);
        return true;
      case Kind::json:
        read_dynamic(in_, value, as<Json>(into));
        return true;
      case Kind::custom: {
        Json embedded;
        read_dynamic(in_, value, embedded);
        run_decoder([&] { type.custom->decode(opaque_from(embedded), into); });
        return true;
      }
      default:
        return true;
    }
  }

  static void read_number_token(const Type& type, Value& value, void* into) {
    read_number(type, *Decimal::parse(JsonScanner::token(value)), into);
  }

  [[gnu::noinline]] void read_record(const Layout& layout, Value& value, void* into) {
    const std::span<const Field> fields = layout.fields;
    // These masks have one bit for each field.
    std::uint64_t unseen = fields.empty() ? 0 : ~std::uint64_t{0} >> (max_fields - fields.size());
    std::uint64_t named = 0;
    std::uint64_t named_otherwise = 0;
    std::uint8_t* const guesses = in_.guesses_for(layout);
    std::size_t position = 0;
    JsonScanner::Object object = JsonScanner::object(value);
    in_.for_each_member(object, [&](std::string_view name, Value& member) __attribute__((always_inline)) {
      std::uint8_t& guess = guesses[position++ % max_fields];
      std::size_t index = guess;
      if (index >= fields.size() || !same_text(fields[index].name, name)) {
        for (index = 0; index < fields.size() && !same_text(fields[index].name, name);) ++index;
        if (index == fields.size()) {
          named_otherwise |= fields_accepting(fields, unseen, name);
          return in_.skip(member);
        }
        guess = static_cast<std::uint8_t>(index);
      }
      const std::uint64_t bit = std::uint64_t{1} << index;
      named |= bit;
      unseen = read_field(fields[index], member, into) ? unseen & ~bit : unseen | bit;
    });
    named_otherwise &= ~named;
    if (named_otherwise != 0) unseen &= ~read_by_other_names(fields, named_otherwise, object, into);
    found_only_other_fields_ = (named | named_otherwise) == 0 && position > 0 && !fields.empty();
    for (; unseen != 0; unseen &= unseen - 1) {
      const Field& field = fields[std::countr_zero(unseen)];
      if (!may_be_missing(field)) throw_missing(field);
      fill_missing(layout, field, into);
    }
  }

  /// Returns false if the value is a null that stands for the field's default.
  [[gnu::always_inline]] bool read_field(const Field& field, Value& member, void* record) {
    if (JsonScanner::first_char(member) == 'n' && takes_default_for_null(field)) {
      in_.skip(member);
      return false;
    }
    field.scale == 0 ? read(*field.type, member, field.in(record))
                     : read_decimal(*field.type, field.scale, member, field.in(record));
    return true;
  }

  [[gnu::noinline]] void read_decimal(const Type& type, int scale, Value& value, void* into) {
    const char first = JsonScanner::first_char(value);
    if (type.kind == Kind::optional && first != 'n') {
      read_decimal(*type.element, scale, value, type.choice->select(into, 1));
    } else if (type.kind == Kind::integer && first == '"') {
      read_quoted_decimal(type, scale, in_.content(value), rules_, into);
    } else if (type.kind == Kind::integer && starts_number(first)) {
      read_decimal_digits(type, scale, *Decimal::parse(JsonScanner::token(value)), into);
    } else {
      read(type, value, into);
    }
  }

  /// Returns the mask of the `candidates` that accept `name` as an inexact match.
  static std::uint64_t fields_accepting(std::span<const Field> fields, std::uint64_t candidates,
                                        std::string_view name) {
    std::uint64_t found = 0;
    for (; candidates != 0; candidates &= candidates - 1) {
      const int index = std::countr_zero(candidates);
      if (accepts_name(fields[index], name)) found |= std::uint64_t{1} << index;
    }
    return found;
  }

  /// Makes a second pass over an object, to read the `wanted` fields that appear under inexact names. Returns the mask
  /// of the fields that got a value.
  [[gnu::noinline]] std::uint64_t read_by_other_names(std::span<const Field> fields, std::uint64_t wanted,
                                                      JsonScanner::Object& object, void* into) {
    bool has_members = false;
    JsonScanner::check(object.reset().get(has_members));
    std::uint64_t met = 0;
    std::uint64_t filled = 0;
    in_.for_each_member(object, [&](std::string_view name, Value& member) {
      const bool is_exact = std::ranges::find(fields, name, &Field::name) != fields.end();
      const std::uint64_t bit = is_exact ? 0 : fields_accepting(fields, wanted, name);
      if (bit == 0) return in_.skip(member);
      const Field& field = fields[std::countr_zero(bit)];
      if (!std::has_single_bit(bit) || (met & bit) != 0) {
        throw BadRecord(fmt::format(
            "it may stand for the member '{}', but the match is not the only one; give that member its exact name "
            "with millrace::renamed",
            field.member));
      }
      met |= bit;
      if (read_field(field, member, into)) filled |= bit;
    });
    return filled;
  }

  void read_map(const Type& type, Value& value, void* into) {
    // A map key is read without the settings for the input's numbers, because it is the program's own text. Only a key
    // that is a time follows the settings.
    const TextRules& plain_rules = type.key->kind == Kind::time ? rules_ : rules_or_default(nullptr);
    std::size_t count = 0;
    JsonScanner::Object object = JsonScanner::object(value);
    in_.for_each_member(object, [&](std::string_view name, Value& member) {
      type.collection->put(into, count++, [&](void* key, void* element) {
        read_text(*type.key, name, plain_rules, key);
        read(*type.element, member, element);
      });
    });
    type.collection->finish(into, count);
  }

  void read_tuple(const Type& type, Value& value, void* into) {
    const std::vector<Field>& fields = type.layout().fields;
    const std::size_t count = in_.for_each_element(value, [&](std::size_t index, Value& element) {
      if (index >= fields.size()) return in_.skip(element);
      read(*fields[index].type, element, fields[index].in(into));
    });
    if (count != fields.size()) throw BadRecord(fmt::format("expected {}, found {}", expectation_of(type), count));
  }

  void read_variant(const Type& type, Value& value, void* into) {
    const std::vector<Field>& alternatives = type.layout().fields;
    const std::string_view token = JsonScanner::token(value);
    const auto is_record = [](const Field& alternative) { return alternative.type->kind == Kind::record; };
    Json tag;
    bool is_empty_object = false;
    if (token == "{" && std::ranges::any_of(alternatives, is_record)) is_empty_object = !look_for_tag(value, tag);

    std::exception_ptr first_fault;
    for (const Fit wanted : {Fit::natural, Fit::possible, Fit::quoted}) {
      // A struct that the `"type"` field names is preferred to a map, whatever their order in the variant.
      for (const bool records : {true, false}) {
        for (const Field& alternative : alternatives) {
          if (is_record(alternative) != records || fit_of(*alternative.type, token) != wanted) continue;
          if (records && (!tag.is_string() || tag.scalar_text() != alternative.name)) continue;
          try {
            void* held = type.choice->select(into, &alternative - alternatives.data());
            return is_empty_object ? read_json(*alternative.type, "{}", rules_, held)
                                   : read(*alternative.type, value, held);
          } catch (const BadRecord&) {
            // Only a scalar can be read again.
            if (token == "{" || token == "[") throw;
            if (!first_fault) first_fault = std::current_exception();
          }
        }
      }
    }
    if (first_fault) std::rethrow_exception(first_fault);
    const std::string cause = fmt::format("expected {}, found {}", expectation_of(type),
                                          tag.is_null() ? "no type" : "the type " + excerpt(tag.text()));
    if (tag.is_string()) throw UnknownKind("type", cause);
    throw BadRecord("type", cause);
  }

  /// Finds the `"type"` field of an object, and rewinds to the object's start. Returns false if the object is empty,
  /// because simdjson cannot enter an empty object again.
  bool look_for_tag(Value& value, Json& tag) {
    JsonScanner::Object object = JsonScanner::object(value);
    in_.for_each_member(object, [&](std::string_view name, Value& member) {
      if (name != "type") return in_.skip(member);
      read_dynamic(in_, member, tag);
    });
    bool has_members = false;
    JsonScanner::check(object.reset().get(has_members));
    return has_members;
  }

  JsonScanner& in_;
  const TextRules& rules_;
  bool found_only_other_fields_ = false;
};

/// `read_once` and `read_typed` return the reader's `found_only_other_fields`.
bool read_once(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  bool only_others = false;
  JsonScanner::scan(text, [&](JsonScanner& in, Value& root) {
    TypedReader reader(in, rules);
    reader.read(type, root, into);
    only_others = reader.found_only_other_fields();
  });
  return only_others;
}

bool read_typed(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  try {
    return read_once(type, text, rules, into);
  } catch (const BadRecord&) {
    const auto null_if_named = [&](std::string_view word) {
      return std::string(rules.is_null_word(word) ? "null" : word);
    };
    if (const auto with_nulls = replace_bare_words(text, null_if_named))
      return read_typed(type, *with_nulls, rules, into);
    // Scan the whole text again, for two reasons. If the JSON is invalid, that is the better error to report. And if a
    // name is repeated, the bad value may be one that a later value replaces.
    const auto strict = bare_words_as_nulls(text);
    Json whole;
    bool repeats = false;
    JsonScanner::scan(strict ? *strict : text,
                      [&](JsonScanner& in, Value& root) { repeats = read_dynamic(in, root, whole); });
    if (!repeats || strict) throw;
    return read_once(type, whole.dump(), rules, into);
  }
}

}  // namespace

void read_json(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  read_typed(type, text, rules, into);
}

void read_json_with_declared_fields(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  const Type& plain = without_optional(type);
  if (!read_typed(type, text, rules, into) || plain.kind != Kind::record) return;
  throw BadRecord(fmt::format("it has fields, such as {}, but none of those that {} declares: {}",
                              excerpt(Json::parse(text).names().front()), plain.name,
                              listed_fields(plain.layout().fields)));
}

void read_json(std::string_view text, Json& into) {
  JsonScanner::scan(text, [&](JsonScanner& in, Value& root) { read_dynamic(in, root, into); });
}

}  // namespace millrace::detail
