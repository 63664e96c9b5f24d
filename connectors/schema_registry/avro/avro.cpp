#include <millrace/connectors/schema_registry/avro/avro.hpp>

#include <fmt/format.h>

#include <millrace/codec/events/change_format.hpp>
#include <millrace/connectors/schema_registry/avro/compatibility.hpp>
#include <millrace/connectors/schema_registry/avro/connect_schema.hpp>
#include <millrace/connectors/schema_registry/avro/container.hpp>
#include <millrace/connectors/schema_registry/avro/dynamic.hpp>
#include <millrace/connectors/schema_registry/avro/typed.hpp>
#include <millrace/connectors/schema_registry/registry_format.hpp>

namespace millrace::detail {
namespace {

std::shared_ptr<const avro::Tree> parse_writer(const Schema& writer) {
  if (writer.type != "AVRO") throw BadRecord(fmt::format("it is {}, and the codec is Avro", writer.type));
  std::vector<std::string_view> references;
  references.reserve(writer.references.size());
  for (const Schema& reference : writer.references) references.emplace_back(reference.text);
  return std::make_shared<avro::Tree>(writer.text, references);
}

class AvroDialect : public Dialect {
 public:
  explicit AvroDialect(std::string text)
      : schema_{"AVRO", std::move(text)}, own_(schema_.text.empty() ? R"("null")" : schema_.text) {}

  [[nodiscard]] const Schema& schema() const override { return schema_; }

  // If the whole schema is `bytes`, Confluent's serializers leave out the length that Avro puts before the bytes.
  [[nodiscard]] Reading reading_for(const Schema& writer) const final {
    Reading plain = plain_reading_for(writer);
    if (writer.type != "AVRO" || parse_writer(writer)->root().kind != avro::Node::Kind::bytes) return plain;
    return [plain = std::move(plain)](std::string_view body, const Payload& payload, void* into) {
      std::string with_length;
      avro::append_text(body, with_length);
      plain(with_length, payload, into);
    };
  }

  [[nodiscard]] Reading plain_reading_for(const Schema& writer) const override = 0;

  void write_body(const void* value, std::string& out) const final {
    const std::size_t start = out.size();
    write_plain(value, out);
    if (own().kind != avro::Node::Kind::bytes) return;
    const std::size_t size = avro::Input(std::string_view(out).substr(start)).bytes().size();
    out.erase(start, out.size() - start - size);
  }

  [[nodiscard]] std::string fingerprint() const override {
    return schema_.text.empty() ? "" : avro::fingerprint(own());
  }

  [[nodiscard]] std::vector<std::string> faults_against(std::string_view older, Compatibility level) const override {
    const avro::Tree old(older);
    std::vector<std::string> faults;
    const auto add = [&](const char* lead, const avro::Tree& reader, const avro::Tree& writer) {
      for (const std::string& fault : avro::reading_faults(reader.root(), writer.root()))
        faults.push_back(lead + fault);
    };
    if (level == Compatibility::backward || level == Compatibility::full)
      add("it cannot read what the older one wrote: ", own_, old);
    if (level == Compatibility::forward || level == Compatibility::full)
      add("the older one cannot read what it writes: ", old, own_);
    return faults;
  }

  [[nodiscard]] std::unique_ptr<ContainerCutter> cutter(
      const std::function<std::string(const Schema&)>& adopt) const override {
    return avro::container_cutter([adopt](const std::string& text) { return adopt({"AVRO", text}); });
  }

 protected:
  [[nodiscard]] const avro::Node& own() const { return own_.root(); }
  virtual void write_plain(const void* value, std::string& out) const = 0;

 private:
  Schema schema_;
  avro::Tree own_;
};

class TypedAvro final : public AvroDialect {
 public:
  TypedAvro(const Type& type, const std::string& name_space)
      : AvroDialect(avro::derive(type, name_space).dump()), type_(type) {}

  [[nodiscard]] Reading plain_reading_for(const Schema& writer) const override {
    const auto tree = parse_writer(writer);
    return
        [tree, read = avro::resolve(tree->root(), type_)](std::string_view body, const Payload& payload, void* into) {
          avro::Input in(body, payload.rules);
          read(in, into);
          in.require_end();
        };
  }

  void write_plain(const void* value, std::string& out) const override { avro::write(own(), type_, value, out); }

 private:
  const Type& type_;
};

// Converts between Avro and JSON. If it is given no schema, it can only read.
class AvroAsJson final : public AvroDialect {
 public:
  AvroAsJson(std::string schema, SharedFormat json) : AvroDialect(std::move(schema)), json_(std::move(json)) {}

  [[nodiscard]] Reading plain_reading_for(const Schema& writer) const override {
    if (writer.type == "JSON") {
      return [json = json_](std::string_view body, Payload payload, void* into) {
        payload.bytes = body;
        json->read(payload, into);
      };
    }
    const auto tree = parse_writer(writer);
    // Only a codec that also writes needs to know which branch of a union a value came from.
    const auto branches = schema().text.empty() ? avro::Branches::plain : avro::Branches::kept;
    const auto* connect = dynamic_cast<const ConnectFormat*>(json_.get());
    return [json = json_, tree, branches, connect,
            described = connect != nullptr ? avro::connect_schema(tree->root()) : Json()](std::string_view body,
                                                                                          Payload payload, void* into) {
      std::string text;
      avro::Input in(body);
      avro::to_json(tree->root(), in, text, branches);
      in.require_end();
      payload.bytes = text;
      connect != nullptr ? connect->read_with(Json::parse(text), &described, payload, into) : json->read(payload, into);
    };
  }

  void write_plain(const void* value, std::string& out) const override { avro::from_json(own(), as<Json>(value), out); }

 private:
  SharedFormat json_;
};

}  // namespace

SharedFormat avro_format(const Type& type, SharedFormat plain, const AvroOptions& options) {
  return registry_format(std::make_unique<TypedAvro>(type, options.name_space), std::move(plain), options.subject);
}

SharedFormat avro_as_json_format(const SharedFormat& json) {
  return registry_format(std::make_unique<AvroAsJson>("", json), json, "");
}

}  // namespace millrace::detail

millrace::Codec<millrace::Json> millrace::avro_with_schema(const std::string& schema, const AvroOptions& options) try {
  const detail::avro::Tree checked(schema);
  const detail::SharedFormat plain = json<Json>().format();
  const std::string text = Json::parse(std::string_view(schema).substr(schema.find_first_of("\"[{"))).dump();
  return Codec<Json>(
      detail::registry_format(std::make_unique<detail::AvroAsJson>(text, plain), plain, options.subject));
} catch (const BadRecord& bad) {
  throw SetupError(bad.what());
}
