#include <millrace/codec/json/json_shape.hpp>

#include <algorithm>
#include <array>
#include <bit>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <millrace/codec/events/connect_wrapper.hpp>
#include <millrace/codec/json/json_editor.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_scanner.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/scalar_reader.hpp>

namespace millrace::detail {
namespace {

// Both pointers must have at least `size` readable bytes.
[[gnu::always_inline]] inline bool same_bytes(const char* one, const char* other, std::size_t size) {
  for (; size > 16; size -= 16, one += 16, other += 16) {
    if (std::memcmp(one, other, 16) != 0) return false;
  }
  return size < 2 ? size == 0 || *one == *other : same_text({one, size}, {other, size});
}

// Returns the position of the first quote, backslash or control character. Returns null if the text before it is not
// UTF-8.
[[gnu::always_inline]] inline const char* pass_plain_text(const char* start, const char* end) {
  const char* at = start;
#ifdef __SSE2__
  // Check sixteen bytes at a time while they are ASCII. Bytes that are not ASCII are negative as signed bytes, so they
  // compare below a space.
  for (; end - at >= 16; at += 16) {
    const auto bytes = load<__m128i>(at);
    const auto equal = [&](char byte) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)); };
    const auto flagged = static_cast<unsigned>(_mm_movemask_epi8(
        _mm_or_si128(_mm_or_si128(equal('"'), equal('\\')), _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')))));
    if (flagged == 0) continue;
    at += std::countr_zero(flagged);
    if (*at == '"') return at;
    break;
  }
#endif
  unsigned seen = 0;
  for (; at != end && *at != '"' && *at != '\\' && static_cast<unsigned char>(*at) >= ' '; ++at) {
    seen |= static_cast<unsigned char>(*at);
  }
  return seen < 0x80 || simdjson::validate_utf8(start, at - start) ? at : nullptr;
}

// Returns the position after a run of digits, and accumulates their value in `number`, which may overflow. It takes
// eight digits at a time where the text has room, because a loop over single digits would mispredict a branch at the
// end of most numbers.
[[gnu::always_inline]] inline const char* pass_digits(const char* at, const char* end, std::uint64_t& number) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  static constexpr std::array<std::uint64_t, 9> scales{1,       10,        100,        1000,       10'000,
                                                       100'000, 1'000'000, 10'000'000, 100'000'000};
  while (std::endian::native == std::endian::little && end - at >= 8) {
    std::uint64_t word = load<std::uint64_t>(at) ^ (each_byte * '0');
    const int count = std::countr_zero(((word + each_byte * (0x80 - 10)) | word) & (each_byte * 0x80)) / 8;
    if (count == 0) return at;
    word <<= 64 - 8 * count;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    number = number * scales[count] + ((word * 10'000 + (word >> 32)) & 0xffffffff);
    at += count;
    if (count < 8) return at;
  }
  for (; at != end && is_digit(*at); ++at) number = number * 10 + (*at - '0');
  return at;
}

// Returns the closing quote of the string whose content begins at `start`, or null if the string is not plain.
[[gnu::always_inline]] inline const char* pass_string(const char* start, const char* end) {
  const char* const at = pass_plain_text(start, end);
  return at != nullptr && at != end && *at == '"' ? at : nullptr;
}

// Returns the position after a plain number of up to 18 digits, and sets `number`. Returns null for any other word. The
// number must be followed by `delimiter`, or by the end of the text.
[[gnu::always_inline]] inline const char* pass_small_number(const char* start, const char* end, char delimiter,
                                                            std::uint64_t& number) {
  const char* const at = pass_digits(start, end, number);
  const std::ptrdiff_t digits = at - start;
  return digits > 0 && digits <= 18 && (at == end || *at == delimiter) && (*start != '0' || digits == 1) ? at : nullptr;
}

// Returns the position after a number, `true`, `false` or `null`, or null if there is no such word.
const char* pass_word(const char* start, const char* end) {
  const char* at = start;
  while (at != end && *at != ',' && *at != '}' && *at != ']' && !is_blank(*at)) ++at;
  // A word at the very end of the text is left to the full reader, because `is_valid` reads one byte past the word.
  if (at == start || at == end || *start == '{' || *start == '[') return nullptr;
  return JsonScanner::is_valid({start, at}) ? at : nullptr;
}

void read_string(const Type& type, int scale, std::string_view text, const TextRules& rules, void* into) {
  if (type.kind == Kind::time) return read_time(type, text, rules, into);
  if (type.kind == Kind::json) return JsonEditor(as<Json>(into)).set_scalar(Json::Kind::string, text);
  if (scale != 0) return read_quoted_decimal(type, scale, text, rules, into);
  if (type.kind == Kind::integer || type.kind == Kind::real) return read_quoted_number(type, text, rules, into);
  read_text(type, text, rules, into);
}

bool read_word(const Type& type, int scale, std::string_view word, const TextRules& rules, void* into) {
  const bool is_number = word[0] == '-' || is_digit(word[0]);
  if (type.kind == Kind::json) {
    const Json::Kind kind = is_number ? Json::Kind::number : word[0] == 'n' ? Json::Kind::null : Json::Kind::boolean;
    JsonEditor(as<Json>(into)).set_scalar(kind, kind == Json::Kind::null ? "" : word);
    return true;
  }
  if (type.kind == Kind::boolean) {
    store(word[0] == 't', into);
    return word[0] == 't' || word[0] == 'f';
  }
  if (!is_number) return false;
  if (type.kind == Kind::time) {
    read_numeric_time(type, word, rules, into);
  } else if (scale != 0) {
    read_decimal_digits(type, scale, *Decimal::parse(word), into);
  } else {
    read_number(type, *Decimal::parse(word), into);
  }
  return true;
}

// The shapes in which one type has recently arrived. A shape moves toward the front each time it matches.
class KnownShapes {
 public:
  explicit KnownShapes(const Type& of) : type(&of) {}

  // Returns false if the text has none of the shapes.
  [[gnu::always_inline]] bool read(std::string_view text, const TextRules& rules, void* into) {
    // If the input has no steady shape, the credit runs out, and the shapes are then tried only now and then.
    if (credit_ > 0 || misses_ % retry_interval == 0) {
      QuoteIndex quotes;
      const bool has_quotes = quotes.build(text);
      for (std::size_t index = 0; index < shapes_.size(); ++index) {
        if (!shapes_[index].read(text, rules, into, has_quotes ? &quotes : nullptr)) continue;
        if (index > 0) std::swap(shapes_[index], shapes_[index - 1]);
        credit_ = std::min(credit_ + 1, most_credit);
        return true;
      }
    }
    return false;
  }

  // Uses the full reader on a text that matched no shape, and sometimes learns the text's shape.
  void read_in_full(decltype(read_json_with_declared_fields)* reader, std::string_view text, const TextRules& rules,
                    void* into) {
    credit_ = std::max(credit_ - 1, 0);
    ++misses_;
    reader(*type, text, rules, into);
    if (text.size() <= longest_text && (misses_ <= most_shapes || misses_ % retry_interval == retry_interval / 2))
      learn(text);
  }

  const Type* type;

 private:
  static constexpr std::size_t most_shapes = 6;
  static constexpr std::size_t longest_text = 64 << 10;
  static constexpr std::size_t retry_interval = 64;
  static constexpr int most_credit = 256;

  void learn(std::string_view text) {
    std::optional<JsonShape> shape = JsonShape::learn(*type, text);
    if (!shape) return;
    if (shapes_.size() == most_shapes) shapes_.pop_back();
    shapes_.push_back(std::move(*shape));
  }

  std::vector<JsonShape> shapes_;
  std::size_t misses_ = 0;
  int credit_ = most_credit;
};

[[gnu::noinline]] KnownShapes& find_shapes(const Type& type) {
  // A user's decoder may read another type in the middle of this one, so the entries must not move.
  thread_local std::vector<std::unique_ptr<KnownShapes>> by_type;
  auto known = std::ranges::find(by_type, &type, &KnownShapes::type);
  if (known == by_type.end()) known = by_type.insert(known, std::make_unique<KnownShapes>(type));
  return **known;
}

[[gnu::always_inline]] inline KnownShapes& shapes_of(const Type& type) {
  // A source often reads two types in turn: that of its keys and that of its values.
  constinit thread_local std::array<KnownShapes*, 2> recent{};
  for (KnownShapes* shapes : recent) {
    if (shapes != nullptr && shapes->type == &type) return *shapes;
  }
  recent = {&find_shapes(type), recent[0]};
  return *recent[0];
}

}  // namespace

bool JsonShape::read(std::string_view text, const TextRules& rules, void* into, const QuoteIndex* quotes) const {
  // No value has a quote inside it, so the text must have just those of the skeleton.
  if (quotes != nullptr && quotes->size() != steps_.back().quotes_before) return false;
  try {
    return text.size() <= max_record_bytes && follow(text, rules, into, quotes);
  } catch (const BadRecord&) {
    return false;
  }
}

bool JsonShape::follow(std::string_view text, const TextRules& rules, void* into, const QuoteIndex* quotes) const {
  const char* at = text.data();
  const char* const end = at + text.size();
  const char* expected = skeleton_.data();
  std::array<void*, most_depth> objects;
  void** object = objects.data();
  *object = into;
  for (const Step& step : steps_) {
    if (end - at < step.skeleton_size || !same_bytes(at, expected, step.skeleton_size)) return false;
    expected += step.skeleton_size;
    const char* const start = at += step.skeleton_size;
    void* const target = static_cast<char*>(*object) + step.offset;

    if (step.action <= Action::text) {
      at = quotes != nullptr ? text.data() + (*quotes)[step.quotes_before] : pass_string(start, end);
      if (at == nullptr) return false;
      if (step.action == Action::string) {
        assign_text({start, at}, as<std::string>(target));
      } else if (step.action == Action::text) {
        read_string(*step.type, static_cast<int>(step.count), {start, at}, rules, target);
      }
    } else if (step.action == Action::word) {
      std::uint64_t number = 0;
      at = pass_small_number(start, end, *expected, number);
      if (at != nullptr && step.is_wide_integer) {
        store(number, target);
        continue;
      }
      if (at != nullptr && step.type != nullptr && step.type->kind == Kind::integer && !step.type->is_decimal() &&
          store_integer(*step.type, number, target))
        continue;
      if (at == nullptr) at = pass_word(start, end);
      if (at == nullptr) return false;
      if (step.type == nullptr) continue;
      if (!read_word(*step.type, static_cast<int>(step.count), {start, at}, rules, target)) return false;
    } else if (step.action != Action::nothing) {
      object = navigate(step, target, object);
    }
  }
  return at == end;
}

void** JsonShape::navigate(const Step& step, void* target, void** object) {
  switch (step.action) {
    case Action::enter_optional:
      *++object = step.type->choice->select(target, 1);
      break;
    case Action::enter_element:
      step.type->collection->put(target, step.count, [&](void*, void* element) { *++object = element; });
      break;
    case Action::leave:
      --object;
      break;
    case Action::empty_optional:
      step.type->choice->select(target, 0);
      break;
    case Action::end_list:
      step.type->collection->finish(target, step.count);
      break;
    default:
      const Layout& layout = step.type->layout();
      fill_missing(layout, layout.fields[step.count], target);
  }
  return object;
}

void read_json_by_shape(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  KnownShapes& shapes = shapes_of(type);
  if (!shapes.read(text, rules, into)) shapes.read_in_full(read_json, text, rules, into);
}

// No shape is ever learnt from Connect's wrapper, because a type that gets unwrapped declares neither `schema` nor
// `payload`.
void read_json_record(const Type& type, std::string_view text, const TextRules& rules, void* into) {
  KnownShapes& shapes = shapes_of(type);
  if (shapes.read(text, rules, into)) return;
  const std::optional<std::string> payload = connect_payload_for(type, text, rules);
  if (payload) {
    text = *payload;
    if (shapes.read(text, rules, into)) return;
  }
  shapes.read_in_full(read_json_with_declared_fields, text, rules, into);
}

}  // namespace millrace::detail
