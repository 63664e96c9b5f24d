#include <millrace/codec/json/json_value.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_editor.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/json/non_finite.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace {
namespace {

bool same_name(std::string_view name, std::string_view wanted, bool loosely) {
  return loosely ? detail::loosely_equal(name, wanted) : name == wanted;
}

const Json* find_in(const Json& value, std::string_view path, bool loosely) {
  const auto descend = [&](const Json& part, std::size_t dot) {
    return dot == std::string_view::npos ? &part : find_in(part, path.substr(dot + 1), loosely);
  };
  if (value.is_array()) {
    const std::size_t dot = path.find('.');
    const std::string_view step = path.substr(0, dot);
    std::size_t index = 0;
    const auto [end, error] = std::from_chars(step.data(), step.data() + step.size(), index);
    if (error != std::errc() || end != step.data() + step.size() || index >= value.size()) return nullptr;
    return descend(value[index], dot);
  }
  // A name may contain dots, so try the longest name first.
  for (std::size_t dot = std::string_view::npos;;) {
    const std::string_view step = path.substr(0, dot);
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (!same_name(value.names()[i], step, loosely)) continue;
      if (const Json* found = descend(value.elements()[i], dot)) return found;
    }
    dot = step.rfind('.');
    if (dot == std::string_view::npos) return nullptr;
  }
}

}  // namespace

Json::Json(double value) {
  kind_ = std::isfinite(value) ? Kind::number : Kind::string;
  if (is_number()) {
    detail::append_json_number(value, text_);
  } else {
    text_ = detail::name_of_non_finite(value);
  }
}

Json::Json(const Number& value) : Json(std::visit([](auto number) { return Json(number); }, value)) {}

Json Json::array(std::vector<Json> elements) {
  Json result;
  result.kind_ = Kind::array;
  result.elements_ = std::move(elements);
  return result;
}

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json result;
  result.kind_ = Kind::object;
  for (const auto& [name, value] : members) result.set(name, value);
  return result;
}

Json Json::parse(std::string_view text) {
  Json result;
  detail::read_json(text, result);
  return result;
}

bool Json::as_bool() const {
  if (!is_bool()) detail::throw_mismatch("true or false", *this);
  return text_ == "true";
}

std::int64_t Json::as_integer() const {
  if (!is_number()) detail::throw_mismatch("an integer", *this);
  const auto whole = detail::Decimal::read(text_, false).floor();
  if (!whole || !whole->is_exact || whole->value != static_cast<std::int64_t>(whole->value)) {
    detail::throw_mismatch("an integer that fits in 64 signed bits", *this);
  }
  return static_cast<std::int64_t>(whole->value);
}

double Json::as_double() const {
  if (const auto named = is_string() ? detail::non_finite_named(text_) : std::nullopt) return *named;
  if (!is_number()) detail::throw_mismatch("a number", *this);
  return detail::Decimal::read(text_, false).to_real<double>();
}

const std::string& Json::as_string() const {
  if (!is_string()) detail::throw_mismatch("a string", *this);
  return text_;
}

std::string Json::text() const { return is_array() || is_object() ? dump() : text_; }

const Json* Json::find(std::string_view dotted_path) const {
  const Json* exact = find_in(*this, dotted_path, false);
  if (exact != nullptr) return exact;
  if (const Json* loose = find_in(*this, dotted_path, true)) return loose;
  if (dotted_path.find('[') == std::string_view::npos) return nullptr;
  std::string with_dots(dotted_path);
  std::erase(with_dots, ']');
  std::ranges::replace(with_dots, '[', '.');
  return find(with_dots);
}

const Json& Json::operator[](std::string_view dotted_path) const {
  if (const Json* found = find(dotted_path)) return *found;
  throw BadRecord(std::string(dotted_path), "it is missing");
}

const Json& Json::operator[](std::size_t index) const {
  if (index < size()) return elements_[index];
  throw BadRecord(fmt::format("[{}]", index), "it is missing");
}

Json& Json::set(std::string_view name, Json value) {
  if (!is_null() && !is_object()) throw Error("Json::set needs an object or null");
  kind_ = Kind::object;
  detail::JsonEditor(*this).member(std::ranges::find(names_, name) - names_.begin(), name) = std::move(value);
  return *this;
}

Json& Json::push_back(Json value) {
  if (!is_null() && !is_array()) throw Error("Json::push_back needs an array or null");
  kind_ = Kind::array;
  elements_.push_back(std::move(value));
  return *this;
}

std::string Json::dump() const {
  std::string out;
  dump(out);
  return out;
}

void Json::dump(std::string& out) const {
  if (is_string()) return detail::append_quoted(text_, out);
  if (!is_array() && !is_object()) {
    out += is_null() ? std::string_view("null") : text_;
    return;
  }
  out += is_array() ? '[' : '{';
  for (std::size_t i = 0; i < size(); ++i) {
    if (i > 0) out += ',';
    if (is_object()) {
      detail::append_quoted(names_[i], out);
      out += ':';
    }
    elements_[i].dump(out);
  }
  out += is_array() ? ']' : '}';
}

// Not defaulted: clang-tidy crashes on a defaulted comparison that calls itself.
bool operator==(const Json& left, const Json& right) {
  return left.kind_ == right.kind_ && left.text_ == right.text_ && left.names_ == right.names_ &&
         left.elements_ == right.elements_;
}

bool detail::JsonEditor::merge_repeats() {
  std::vector<std::string>& names = json_.names_;
  // Up to about this many names, comparing every pair is faster than hashing, and allocates nothing.
  constexpr std::size_t few = 64;
  std::unordered_map<std::string, std::size_t> places;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t place = names.size() <= few
                                  ? std::find(names.data(), names.data() + kept, names[i]) - names.data()
                                  : places.try_emplace(names[i], kept).first->second;
    if (place != i) {
      names[place] = std::move(names[i]);
      json_.elements_[place] = std::move(json_.elements_[i]);
    }
    if (place == kept) ++kept;
  }
  if (kept == names.size()) return false;
  finish(Json::Kind::object, kept);
  return true;
}

}  // namespace millrace
