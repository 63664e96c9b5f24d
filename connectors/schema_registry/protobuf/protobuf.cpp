#include <millrace/connectors/schema_registry/protobuf/protobuf.hpp>

#include <fmt/format.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/util/json_util.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/schema_registry/protobuf/message_path.hpp>
#include <millrace/connectors/schema_registry/registry_format.hpp>

namespace millrace::detail {
namespace {

namespace pb = google::protobuf;

// The schema's text is the file's descriptor in base64, which registries accept in place of .proto text.
Schema schema_of(const pb::FileDescriptor& file) {
  pb::FileDescriptorProto described;
  file.CopyTo(&described);
  Schema schema{.type = "PROTOBUF", .name = std::string(file.name())};
  append_base64(described.SerializeAsString(), schema.text);
  for (int index = 0; index < file.dependency_count(); ++index) {
    const std::string_view name = file.dependency(index)->name();
    const bool built_in =
        name.starts_with("google/protobuf/") || name.starts_with("google/type/") || name.starts_with("confluent/");
    if (!built_in) schema.references.push_back(schema_of(*file.dependency(index)));
  }
  return schema;
}

class ProtobufDialect final : public Dialect {
 public:
  ProtobufDialect(const pb::Descriptor& type, AsMessage as_message)
      : type_(type), as_message_(as_message), schema_(schema_of(*type.file())) {}

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  [[nodiscard]] std::string shown() const override { return type_.file()->DebugString(); }

  // Protobuf would parse any message as any other, so the other kinds of message on a topic are recognized by name.
  [[nodiscard]] Reading reading_for(const Schema& writer) const override {
    if (writer.type != "PROTOBUF") throw BadRecord(fmt::format("it is {}, and the codec is Protobuf", writer.type));
    return [&type = type_, as_message = as_message_, file = proto::file_in(writer)](std::string_view body,
                                                                                    const Payload&, void* into) {
      const pb::DescriptorProto& written = proto::follow_path(*file, type, body);
      if (written.name() != type.name())
        throw UnknownKind(
            fmt::format("it is the message {}, and the codec reads {}", excerpt(written.name()), type.name()));
      if (!as_message(into).ParseFromString(body)) throw BadRecord(fmt::format("it is no valid {}", type.name()));
    };
  }

  [[nodiscard]] std::string message_path(const std::function<Schema()>& registered) const override {
    return proto::path_to(type_, registered);
  }

  void write_body(const void* value, std::string& out) const override {
    if (!as_message_(const_cast<void*>(value)).AppendToString(&out))
      throw Error(fmt::format("a {} cannot be written, as it lacks a required field", type_.name()));
  }

 private:
  const pb::Descriptor& type_;
  AsMessage as_message_;
  Schema schema_;
};

class ProtobufJson final : public Format {
 public:
  explicit ProtobufJson(AsMessage as_message) : as_message_(as_message) {}

  void read(const Payload& payload, void* into) const override {
    if (payload.form == Form::row) throw BadHeader("a Protobuf message cannot be read from CSV; use JSON Lines");
    check_size(payload.bytes);
    pb::util::JsonParseOptions options;
    options.ignore_unknown_fields = true;
    as_message_(into).Clear();
    const auto status = pb::util::JsonStringToMessage(payload.bytes, &as_message_(into), options);
    if (!status.ok()) throw BadRecord(std::string(status.message()));
  }

  void write(const void* value, Form /*form*/, std::string& out) const override {
    pb::util::JsonPrintOptions options;
    options.preserve_proto_field_names = true;
    options.always_print_fields_with_no_presence = true;
    std::string json;
    const auto status = pb::util::MessageToJsonString(as_message_(const_cast<void*>(value)), &json, options);
    if (!status.ok()) throw Error(std::string(status.message()));
    out += json;
  }

 private:
  AsMessage as_message_;
};

}  // namespace

SharedFormat protobuf_format(const pb::Descriptor& type, AsMessage as_message, const SchemaOptions& options) {
  return registry_format(std::make_unique<ProtobufDialect>(type, as_message),
                         std::make_shared<ProtobufJson>(as_message), options.subject);
}

}  // namespace millrace::detail
