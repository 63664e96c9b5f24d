#pragma once

#include <string_view>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/short_text.hpp>

namespace millrace::detail {

/// Overwrites a `Json` in place, so that records with the same structure reuse its memory.
class JsonEditor {
 public:
  explicit JsonEditor(Json& json) : json_(json) {}

  /// `text` must be valid for the kind. It is not checked.
  void set_scalar(Json::Kind kind, std::string_view text) {
    if (json_.size() != 0) finish(kind, 0);
    json_.kind_ = kind;
    assign_text(text, json_.text_);
  }

  /// To write an array or an object of n parts, call `element` or `member` with 0, 1, ..., n - 1, and overwrite each
  /// result. Then call `finish` with n.
  Json& element(std::size_t index) {
    return index < json_.elements_.size() ? json_.elements_[index] : json_.elements_.emplace_back();
  }

  Json& member(std::size_t index, std::string_view name) {
    std::string& slot = index < json_.names_.size() ? json_.names_[index] : json_.names_.emplace_back();
    assign_text(name, slot);
    return element(index);
  }

  void finish(Json::Kind kind, std::size_t count) {
    json_.kind_ = kind;
    json_.text_.clear();
    json_.elements_.resize(count);
    json_.names_.resize(kind == Json::Kind::object ? count : 0);
  }

  /// Removes repeated names from an object. Each name keeps its first position and its last value. Returns true if any
  /// name was repeated.
  bool merge_repeats();

 private:
  Json& json_;
};

}  // namespace millrace::detail
