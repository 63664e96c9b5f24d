#include <algorithm>
#include <utility>

#include <millrace/codec/json/json_shape.hpp>
#include <millrace/codec/reflect/field_names.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {

// Builds a shape by walking a text that is known to be valid and to fit its type. A null type stands for a value that
// is skipped. The functions that walk a value return false if no shape can be learnt from it.
class JsonShape::Learner {
 public:
  explicit Learner(std::string_view text) : text_(text) {}

  std::optional<JsonShape> learn(const Type* type) {
    if (!value(type, 0)) return std::nullopt;
    at_ = text_.size();
    add({});
    return std::move(shape_);
  }

  std::optional<JsonShape> learn_scalars(std::span<const int> places) {
    places_ = places;
    std::optional<JsonShape> shape = learn(nullptr);
    return values_ == places.size() ? shape : std::nullopt;
  }

 private:
  static constexpr std::size_t most_steps = 1024;

  // Skips white space, and returns the next byte without consuming it.
  char peek() {
    while (is_blank(text_[at_])) ++at_;
    return text_[at_];
  }

  // Consumes a bracket, a comma or a colon. Returns false if that ends an array or an object, or opens an empty one.
  bool consume_separator() {
    const char mark = peek();
    ++at_;
    if (mark == '}' || mark == ']') return false;
    return (peek() != '}' && peek() != ']') || consume_separator();
  }

  // Returns the position of the quote that ends the string whose content starts at the current position.
  [[nodiscard]] std::size_t closing_quote() const {
    std::size_t end = at_;
    while (text_[end] != '"') end += text_[end] == '\\' ? 2 : 1;
    return end;
  }

  // Adds a step. The text that was consumed since the previous step becomes part of the skeleton.
  void add(Step step) {
    step.skeleton_size = static_cast<std::uint32_t>(at_ - skeleton_from_);
    const std::string_view skeleton = text_.substr(skeleton_from_, step.skeleton_size);
    step.quotes_before = quotes_ += static_cast<std::uint32_t>(std::ranges::count(skeleton, '"'));
    step.is_wide_integer =
        step.type != nullptr && step.type->kind == Kind::integer && step.type->size == sizeof(std::int64_t);
    shape_.skeleton_.append(skeleton);
    shape_.steps_.push_back(step);
    skeleton_from_ = at_;
  }

  // `scale` comes from the member's `decimal` rule, and is 0 without one.
  bool value(const Type* type, std::size_t offset, int scale = 0) {
    const char first = peek();
    if (shape_.steps_.size() > most_steps) return false;
    if (const int place = values_++ < places_.size() ? places_[values_ - 1] : -1; place >= 0) {
      type = &type_of<Json>();
      offset = place * sizeof(Json);
    }
    if (type != nullptr && type->kind == Kind::optional) {
      if (first != 'n') return within({Action::enter_optional, 0, 0, offset, type}, scale);
      at_ += 4;
      add({Action::empty_optional, 0, 0, offset, type});
      return true;
    }
    if (first == '{') return (type == nullptr || type->kind == Kind::record) && object(type, offset);
    if (first == '[') return (type == nullptr || has_addressable_elements(*type)) && array(type, offset);

    const std::optional<Action> action = action_for(type, first == '"');
    if (!action) return false;
    if (first == '"') ++at_;
    const bool is_decimal = type != nullptr && type->kind == Kind::integer;
    add({*action, 0, is_decimal ? static_cast<std::uint32_t>(scale) : 0, offset, type});
    skeleton_from_ = at_ =
        first == '"' ? closing_quote() : std::min(text_.size(), text_.find_first_of(",]} \t\r\n", at_));
    if (first == '"') ++at_;
    return true;
  }

  static bool has_addressable_elements(const Type& type) {
    return type.kind == Kind::list && type.element->kind != Kind::boolean;
  }

  static std::optional<Action> action_for(const Type* type, bool quoted) {
    if (type == nullptr) return quoted ? Action::skip_string : Action::word;
    switch (type->kind) {
      case Kind::string:
        return quoted ? std::optional(Action::string) : std::nullopt;
      case Kind::boolean:
      case Kind::integer:
      case Kind::real:
      case Kind::time:
      case Kind::duration:
      case Kind::enumeration:
      case Kind::bytes:
      case Kind::json:
        return quoted ? Action::text : Action::word;
      default:
        return std::nullopt;
    }
  }

  bool within(const Step& entry, int scale = 0) {
    if (++depth_ >= most_depth) return false;
    add(entry);
    if (!value(entry.type->element, 0, scale)) return false;
    add({Action::leave});
    --depth_;
    return true;
  }

  bool array(const Type* type, std::size_t offset) {
    std::uint32_t count = 0;
    for (; consume_separator(); ++count) {
      if (!(type == nullptr ? value(nullptr, 0) : within({Action::enter_element, 0, count, offset, type})))
        return false;
    }
    if (type != nullptr) add({Action::end_list, 0, count, offset, type});
    return true;
  }

  // Returns true if the object that opens at `start` has a member with this name. The search may give up early, but
  // only on an object from which no shape is learnt anyway.
  [[nodiscard]] bool has_name(std::size_t start, std::string_view wanted) const {
    Learner lookahead(text_);
    lookahead.at_ = lookahead.skeleton_from_ = start;
    lookahead.in_root_ = true;
    while (lookahead.consume_separator()) {
      if (lookahead.pass_name() == wanted) return true;
      if (!lookahead.consume_separator() || !lookahead.value(nullptr, 0)) break;
    }
    return false;
  }

  std::string_view pass_name() {
    ++at_;
    const std::string_view name = text_.substr(at_, closing_quote() - at_);
    at_ += name.size() + 1;
    return name;
  }

  bool object(const Type* type, std::size_t offset) {
    const std::span<const Field> fields = type == nullptr ? std::span<const Field>() : type->layout().fields;
    const std::size_t start = at_;
    const bool is_root = !std::exchange(in_root_, true);
    std::vector<bool> met(fields.size());
    std::vector<bool> filled(fields.size());
    bool has_other_fields = false;
    while (consume_separator()) {
      const std::string_view name = pass_name();
      if (name.find('\\') != std::string_view::npos || !consume_separator()) return false;
      std::size_t index = std::ranges::find(fields, name, &Field::name) - fields.begin();
      if (index == fields.size()) {
        const auto takes_it = [&](const Field& field) {
          return accepts_name(field, name) && !has_name(start, field.name);
        };
        index = std::ranges::find_if(fields, takes_it) - fields.begin();
      }
      if (index == fields.size()) {
        has_other_fields = true;
        if (!value(nullptr, 0)) return false;
        continue;
      }
      if (met[index]) return false;
      met[index] = true;
      if (peek() == 'n' && takes_default_for_null(fields[index])) {
        at_ += 4;
        continue;
      }
      filled[index] = true;
      if (!value(fields[index].type, offset + fields[index].offset, fields[index].scale)) return false;
    }
    if (is_root && type != nullptr && has_other_fields && std::ranges::count(met, true) == 0) return false;
    for (std::uint32_t index = 0; index < fields.size(); ++index) {
      if (!filled[index]) add({Action::missing, 0, index, offset, type});
    }
    return true;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t skeleton_from_ = 0;
  std::uint32_t quotes_ = 0;
  int depth_ = 0;
  bool in_root_ = false;
  std::span<const int> places_;
  std::size_t values_ = 0;
  JsonShape shape_;
};

std::optional<JsonShape> JsonShape::learn(const Type& type, std::string_view text) {
  return Learner(text).learn(&type);
}

std::optional<JsonShape> JsonShape::learn_scalars(std::span<const int> places, std::string_view text) {
  return Learner(text).learn_scalars(places);
}

}  // namespace millrace::detail
