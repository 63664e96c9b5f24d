#include <millrace/codec/json/json_selector.hpp>

#include <algorithm>

#include <millrace/codec/json/bare_words.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

// Appends a place for the value and for each one within it. A value that is selected twice gets the first place.
void append_places(const Json& value, std::span<const Json* const> selected, std::vector<int>& places) {
  const auto found = std::ranges::find(selected, &value);
  places.push_back(found == selected.end() ? -1 : static_cast<int>(found - selected.begin()));
  for (const Json& element : value.elements()) append_places(element, selected, places);
}

}  // namespace

std::span<const Json* const> JsonSelector::read(std::string_view text, const TextRules& rules) {
  QuoteIndex quotes;
  const bool has_quotes = quotes.build(text);
  for (Known& known : known_) {
    if (known.shape.read(text, rules_or_default(nullptr), known.values.data(), has_quotes ? &quotes : nullptr))
      return known.selected;
  }
  try {
    read_json(text, whole_);
  } catch (const BadRecord&) {
    if (select_among_bare_words(text, rules)) return selected_;
    throw;
  }
  selected_ = select_(whole_);
  learn(text);
  return selected_;
}

Json JsonSelector::whole_of(std::string_view text) {
  const auto quoted = replace_bare_words(text, [](std::string_view word) { return Json(word).dump(); });
  return Json::parse(quoted ? *quoted : text);
}

// Returns false if the text has no bare word. A selected value is such a word if it changes with their replacement.
bool JsonSelector::select_among_bare_words(std::string_view text, const TextRules& rules) {
  const auto with_nulls = bare_words_as_nulls(text);
  if (!with_nulls) return false;
  read_json(*with_nulls, whole_);
  selected_ = select_(whole_);
  const Json with_words = whole_of(text);
  for (auto null = selected_.begin(); const Json* word : select_(with_words)) {
    if (word != nullptr && word->is_string() && (*null)->is_null() && !rules.is_null_word(word->scalar_text()))
      throw_bare_word(word->scalar_text());
    ++null;
  }
  return true;
}

// Learning costs more than parsing, so after the first few shapes it is done only now and then.
void JsonSelector::learn(std::string_view text) {
  constexpr std::size_t most_shapes = 6;
  ++misses_;
  if (misses_ > most_shapes && misses_ % 64 != 0) return;
  std::vector<int> places;
  append_places(whole_, selected_, places);
  // The text has more values than `whole_` if it repeats a name, and no shape is learnt then.
  std::optional<JsonShape> shape = JsonShape::learn_scalars(places, text);
  if (!shape) return;
  if (known_.size() == most_shapes) known_.pop_back();
  Known known{std::move(*shape), std::vector<Json>(selected_.size())};
  for (const Json* value : selected_)
    known.selected.push_back(value == nullptr ? nullptr
                                              : &known.values[std::ranges::find(selected_, value) - selected_.begin()]);
  known_.insert(known_.begin(), std::move(known));
}

}  // namespace millrace::detail
