#include <millrace/connectors/schema_registry/json_schema.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/reflect/values.hpp>
#include <millrace/connectors/schema_registry/registry_format.hpp>

namespace millrace::detail {
namespace {

Json of_type(const char* name) { return Json::object({{"type", name}}); }

// Derives the schema of the JSON that `append_json` writes. Objects allow no additional properties, because only then
// does a registry accept a new optional field as compatible.
class JsonSchemaDeriver {
 public:
  Json derive_all(const Type& type) {
    Json schema = derive(type);
    schema.set("$schema", "http://json-schema.org/draft-07/schema#");
    if (definitions_.size() > 0) schema.set("definitions", definitions_);
    return schema;
  }

 private:
  Json derive(const Type& type, std::string_view tag = "") {
    Json parts = Json::array();
    switch (type.kind) {
      case Kind::nothing:
        return of_type("null");
      case Kind::boolean:
        return of_type("boolean");
      case Kind::integer:
        return of_type("integer");
      case Kind::real:
        return of_type("number");
      case Kind::duration:
        return derive(*type.element);
      case Kind::string:
        return of_type("string");
      case Kind::bytes:
        return of_type("string").set("contentEncoding", "base64");
      case Kind::time:
        return of_type("string").set("format", "date-time");
      case Kind::enumeration:
        for (const Field& name : type.layout().fields) parts.push_back(name.name);
        return parts.size() == 0 ? of_type("integer") : of_type("string").set("enum", parts);
      case Kind::optional:
        return Json::object({{"anyOf", Json::array({of_type("null"), derive(*type.element)})}});
      case Kind::list:
      case Kind::set:
        return of_type("array").set("items", derive(*type.element));
      case Kind::map:
        return of_type("object").set("additionalProperties", derive(*type.element));
      case Kind::tuple:
        for (const Field& field : type.layout().fields) parts.push_back(derive(*field.type));
        return of_type("array").set("items", parts).set("minItems", parts.size()).set("maxItems", parts.size());
      case Kind::variant:
        for (const Field& alternative : type.layout().fields)
          parts.push_back(derive(*alternative.type, alternative.name));
        return Json::object({{"anyOf", parts}});
      case Kind::record:
        return derive_record(type, tag);
      default:
        return Json::object();
    }
  }

  Json derive_record(const Type& type, std::string_view tag) {
    const std::pair self(&type, tag);
    if (std::ranges::count(enclosing_, self) > 0) {
      if (std::ranges::count(recursive_, self) == 0) recursive_.push_back(self);
      return Json::object({{"$ref", "#/definitions/" + name_for(self)}});
    }
    enclosing_.push_back(self);
    Json properties = Json::object();
    Json required = Json::array();
    if (!tag.empty()) {
      properties.set("type", of_type("string").set("enum", Json::array({tag})));
      required.push_back("type");
    }
    for (const Field& field : type.layout().fields) {
      if (!tag.empty() && field.name == "type") continue;
      properties.set(field.name, derive(*field.type));
      if (!may_be_missing(field)) required.push_back(field.name);
    }
    enclosing_.pop_back();
    Json schema = of_type("object")
                      .set("title", type.name)
                      .set("properties", properties)
                      .set("required", required)
                      .set("additionalProperties", false);
    if (std::ranges::count(recursive_, self) > 0) definitions_.set(name_for(self), schema);
    return schema;
  }

  using Record = std::pair<const Type*, std::string_view>;

  [[nodiscard]] std::string name_for(const Record& record) const {
    return fmt::format("{}{}", record.first->name, std::ranges::find(recursive_, record) - recursive_.begin() + 1);
  }

  std::vector<Record> enclosing_;
  std::vector<Record> recursive_;
  Json definitions_ = Json::object();
};

class JsonDialect final : public Dialect {
 public:
  JsonDialect(const Type& type, SharedFormat json)
      : schema_{"JSON", JsonSchemaDeriver().derive_all(type).dump()}, json_(std::move(json)) {}

  [[nodiscard]] const Schema& schema() const override { return schema_; }

  [[nodiscard]] Reading reading_for(const Schema& writer) const override {
    if (writer.type != "JSON") throw BadRecord(fmt::format("it is {}, and the codec is JSON Schema", writer.type));
    return [json = json_](std::string_view body, Payload payload, void* into) {
      payload.bytes = body;
      json->read(payload, into);
    };
  }

  void write_body(const void* value, std::string& out) const override { json_->write(value, Form::bytes, out); }

 private:
  Schema schema_;
  SharedFormat json_;
};

}  // namespace

SharedFormat json_schema_format(const Type& type, const SharedFormat& json, const SchemaOptions& options) {
  return registry_format(std::make_unique<JsonDialect>(type, json), json, options.subject);
}

}  // namespace millrace::detail
