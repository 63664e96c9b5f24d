#include <millrace/codec/format.hpp>

#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_shape.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/json/opaque.hpp>
#include <millrace/codec/reflect/nested_types.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/row_reader.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

/// Builds every layout that `type` needs, so that a mistake in its rules is reported before any record is read.
void check_layouts(const Type& type) {
  for (const Type* each : nested_types(type)) {
    if (each->kind != Kind::variant) continue;
    const std::vector<Field>& alternatives = each->layout().fields;
    for (const Field& field : alternatives) {
      if (field.type->kind == Kind::record && std::ranges::count(alternatives, field.name, &Field::name) > 1) {
        throw SetupError(
            fmt::format("two alternatives of a variant are named {}; specialize type_tag for one", field.name));
      }
    }
  }
}

class JsonFormat : public Format {
 public:
  explicit JsonFormat(const Type& type) : Format(required_columns(type)), type_(type) {}

  void read(const Payload& payload, void* into) const override {
    const TextRules& rules = rules_or_default(payload.rules);
    if (payload.typed != nullptr) return read_typed_row(type_, *payload.typed, rules, into);
    if (payload.form != Form::row) return read_json_record(type_, payload.bytes, rules, into);
    check_size(payload.bytes);
    read_row(type_, *payload.row, rules, into);
  }

  void write(const void* value, Form /*form*/, std::string& out) const override { append_json(type_, value, out); }

  [[nodiscard]] FormatTraits traits() const override {
    return {.reads = type_.kind == Kind::record ? &type_ : nullptr, .writes = &type_};
  }

 protected:
  [[nodiscard]] const Type& type() const { return type_; }

 private:
  const Type& type_;
};

class BigEndianFormat final : public JsonFormat {
 public:
  using JsonFormat::JsonFormat;

  void read(const Payload& payload, void* into) const override {
    if (payload.form != Form::bytes) return JsonFormat::read(payload, into);
    if (payload.bytes.size() != type().size) {
      throw BadRecord(fmt::format("expected a big-endian integer of {} bytes, found {} bytes: {}", type().size,
                                  payload.bytes.size(), excerpt(payload.bytes)));
    }
    copy_big_endian(payload.bytes, static_cast<char*>(into));
  }

  void write(const void* value, Form form, std::string& out) const override {
    if (form != Form::bytes) return JsonFormat::write(value, form, out);
    out.resize(out.size() + type().size);
    copy_big_endian({static_cast<const char*>(value), type().size}, out.data() + out.size() - type().size);
  }

 private:
  static void copy_big_endian(std::string_view from, char* to) {
    std::ranges::copy(from, to);
    if constexpr (std::endian::native == std::endian::little) std::reverse(to, to + from.size());
  }
};

/// The base of formats whose encoding is arbitrary bytes. On a topic the bytes are used as they are. In a file they may
/// need wrapping in JSON.
class BytesFormat : public Format {
 public:
  void read(const Payload& payload, void* into) const override {
    check_size(payload.bytes);
    if (payload.form == Form::json || payload.form == Form::line) return read_wrapped(payload, into);
    decode(payload.bytes, into);
  }

  void write(const void* value, Form form, std::string& out) const override {
    const std::size_t start = out.size();
    encode(value, out);
    if (form == Form::bytes || (form == Form::line && !needs_wrapping(std::string_view(out).substr(start)))) return;
    const std::string bytes = out.substr(start);
    out.resize(start);
    if (form == Form::line || is_text()) return append_text_value(bytes, out);
    append_opaque(bytes, out);
  }

 protected:
  virtual void decode(std::string_view bytes, void* into) const = 0;
  virtual void encode(const void* value, std::string& out) const = 0;
  /// Returns true if the bytes must be written as a JSON string even when they are valid JSON themselves.
  [[nodiscard]] virtual bool is_text() const { return false; }

 private:
  void read_wrapped(const Payload& payload, void* into) const {
    if (payload.form == Form::json) return decode(opaque_from(Json::parse(payload.bytes)), into);
    const std::optional<std::string> bytes = unwrapped_line(payload.bytes);
    decode(bytes ? *bytes : payload.bytes, into);
  }
};

/// The format of a string or of `Bytes`.
class RawFormat final : public BytesFormat {
 public:
  explicit RawFormat(const Type& type) : type_(type) {}

  [[nodiscard]] bool is_raw() const override { return true; }

 private:
  void decode(std::string_view bytes, void* into) const override { text_of(type_, into).assign(bytes); }
  void encode(const void* value, std::string& out) const override { out += text_of(type_, value); }
  [[nodiscard]] bool is_text() const override { return type_.kind == Kind::string; }

  const Type& type_;
};

class OptionalTextFormat final : public Format {
 public:
  explicit OptionalTextFormat(const Type& type) : choice_(*type.choice), text_(*type.element) {}

  void read(const Payload& payload, void* into) const override {
    // Kafka distinguishes null from empty bytes, and a null never reaches a format. In a line or a cell, the two look
    // the same, so empty text is read as null.
    const bool none = payload.form == Form::json ? trimmed(payload.bytes) == "null"
                                                 : payload.form != Form::bytes && payload.bytes.empty();
    if (void* text = choice_.select(into, none ? 0 : 1)) text_.read(payload, text);
  }

  void write(const void* value, Form form, std::string& out) const override {
    if (const void* text = choice_.get(value)) return text_.write(text, form, out);
    if (form != Form::bytes && form != Form::line) out += "null";
  }

  [[nodiscard]] bool is_raw() const override { return true; }

 private:
  const ChoiceOps& choice_;
  RawFormat text_;
};

class CustomFormat final : public BytesFormat {
 public:
  CustomFormat(std::function<void(const void*, std::string&)> encode,
               std::function<void(std::string_view, void*)> decode)
      : encode_(std::move(encode)), decode_(std::move(decode)) {}

  [[nodiscard]] bool reads_by_declaration() const override { return false; }

 private:
  void decode(std::string_view bytes, void* into) const override {
    run_decoder([&] { decode_(bytes, into); });
  }
  void encode(const void* value, std::string& out) const override { encode_(value, out); }

  std::function<void(const void*, std::string&)> encode_;
  std::function<void(std::string_view, void*)> decode_;
};

class DynamicFormat final : public Format {
 public:
  DynamicFormat(std::vector<std::string> columns, std::function<void(const Json&, const TextRules&, void*)> from,
                std::function<void(const void*, std::string&)> dump)
      : Format(std::move(columns)), from_(std::move(from)), dump_(std::move(dump)) {}

  void read(const Payload& payload, void* into) const override {
    // The spare value is moved out rather than used in place, because `from_` may call this function again.
    thread_local Json spare;
    Json value = std::exchange(spare, Json());
    if (payload.form == Form::row) {
      check_size(payload.bytes);
      read_row(*payload.row, columns(), value);
    } else {
      read_json(type_of<Json>(), payload.bytes, rules_or_default(payload.rules), &value);
    }
    run_decoder([&] { from_(value, rules_or_default(payload.rules), into); });
    spare = std::move(value);
  }

  void write(const void* value, Form /*form*/, std::string& out) const override { dump_(value, out); }
  [[nodiscard]] bool reads_by_declaration() const override { return false; }

 private:
  std::function<void(const Json&, const TextRules&, void*)> from_;
  std::function<void(const void*, std::string&)> dump_;
};

}  // namespace

SharedFormat json_format(const Type& type) {
  check_layouts(type);
  return std::make_shared<JsonFormat>(type);
}

SharedFormat default_format(const Type& type) {
  if (type.kind == Kind::string || type.kind == Kind::bytes) return std::make_shared<RawFormat>(type);
  if (type.kind == Kind::optional && type.element->kind == Kind::string) {
    return std::make_shared<OptionalTextFormat>(type);
  }
  if (type.kind == Kind::custom) return custom_format(type.custom->encode, type.custom->decode);
  return json_format(type);
}

SharedFormat big_endian_format(const Type& integer) { return std::make_shared<BigEndianFormat>(integer); }

SharedFormat custom_format(std::function<void(const void*, std::string&)> encode,
                           std::function<void(std::string_view, void*)> decode) {
  return std::make_shared<CustomFormat>(std::move(encode), std::move(decode));
}

SharedFormat dynamic_format(std::vector<std::string> columns,
                            std::function<void(const Json&, const TextRules&, void*)> from,
                            std::function<void(const void*, std::string&)> dump) {
  return std::make_shared<DynamicFormat>(std::move(columns), std::move(from), std::move(dump));
}

}  // namespace millrace::detail
