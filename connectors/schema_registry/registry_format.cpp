// A record is the byte 0, the schema's id in four big-endian bytes, and the body. Alternatively a record is only the
// body, and a header holds either that prefix or the byte 1 and the schema's GUID. In Protobuf, the path to the message
// follows the id or the GUID in both cases. Avro's single-object encoding, which is read but never written, is the
// bytes C3 01, the schema's fingerprint, and the body.
//
// No registry gives out the id 0 or a negative id. Here 0 stands for the format's own schema until the format is
// connected to a registry, and negative ids stand for the schemas of container files.
#include <millrace/connectors/schema_registry/registry_format.hpp>

#include <atomic>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/core/headers.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t id_size = 4;
constexpr std::size_t fingerprint_size = 8;
constexpr std::size_t guid_size = 16;
// How long `read` waits for a schema. It waits only if the schema needs no registry, or has left the cache since
// `ready` was called.
constexpr Duration schema_timeout{10'000};

struct Frame {
  std::string_view id;
  std::string_view body;
  /// The bytes that follow the id, if the id is in a header.
  std::string_view path;
};

std::optional<Frame> frame_of(const Payload& payload) {
  if (payload.form != Form::bytes) return std::nullopt;
  const std::optional<std::string_view> header =
      payload.headers != nullptr ? payload.headers->last(payload.is_key ? key_schema_header : value_schema_header)
                                 : std::nullopt;
  const std::string_view lead = header.value_or(payload.bytes);
  if (lead.size() > id_size && lead.front() == 0) {
    const std::string_view rest = lead.substr(1 + id_size);
    return header ? Frame{lead.substr(1, id_size), payload.bytes, rest} : Frame{lead.substr(1, id_size), rest};
  }
  if (header && lead.size() > guid_size && lead.front() == 1)
    return Frame{lead.substr(1, guid_size), payload.bytes, lead.substr(1 + guid_size)};
  if (!header && lead.size() >= 2 + fingerprint_size && lead.starts_with("\xc3\x01"))
    return Frame{lead.substr(2, fingerprint_size), lead.substr(2 + fingerprint_size)};
  return std::nullopt;
}

void append_frame(std::int32_t id, std::string& out) {
  out.push_back(0);
  for (int shift = 24; shift >= 0; shift -= 8) out.push_back(static_cast<char>(id >> shift));
}

std::string name_of_id(std::string_view id) {
  if (id.size() == guid_size) return "the schema that its header names";
  std::uint32_t number = 0;
  for (const char byte : id) number = number << 8 | static_cast<unsigned char>(byte);
  return fmt::format("schema {}", number);
}

class RegistryFormat final : public SchemaFormat {
 public:
  RegistryFormat(std::unique_ptr<const Dialect> dialect, SharedFormat plain, std::string subject)
      : SchemaFormat({plain->columns().begin(), plain->columns().end()}),
        dialect_(std::move(dialect)),
        plain_(std::move(plain)),
        subject_(std::move(subject)),
        has_schema_(!dialect_->schema().text.empty()) {}

  void read(const Payload& payload, void* into) const override {
    const std::optional<Frame> frame = frame_of(payload);
    if (!frame && (payload.form != Form::bytes || !has_schema_)) return plain_->read(payload, into);
    if (!frame) throw BadRecord("it names no schema, as it starts with " + excerpt(payload.bytes));
    check_size(frame->body);
    if (frame->id.size() == fingerprint_size) return read_single_object(*frame, payload, into);
    const Reading* reading = cache_.find(frame->id, schema_timeout);
    if (reading == nullptr)
      throw RegistryAway(fmt::format("the schema registry has not given {}", name_of_id(frame->id)));
    if (frame->path.empty() || !is_protobuf_) return (*reading)(frame->body, payload, into);
    (*reading)(std::string(frame->path).append(frame->body), payload, into);
  }

  void write(const void* value, Form form, std::string& out) const override {
    if (form != Form::bytes || !has_schema_) return plain_->write(value, form, out);
    append_frame(id_.load(std::memory_order_relaxed), out);
    out += path_;
    dialect_->write_body(value, out);
  }

  [[nodiscard]] bool ready(const Payload& payload) const override {
    const std::optional<Frame> frame = frame_of(payload);
    return !frame || !is_connected_ || frame->id.size() == fingerprint_size ||
           cache_.find(frame->id, Duration::zero()) != nullptr;
  }

  [[nodiscard]] FormatTraits traits() const override { return plain_->traits(); }
  [[nodiscard]] std::string shown_schema() const override { return dialect_->shown(); }
  [[nodiscard]] const std::string& own_subject() const override { return subject_; }

  void connect(const RegistryOptions& options) const override {
    const std::scoped_lock lock(mutex_);
    if (!registry_) registry_ = std::make_shared<Registry>(options);
    is_connected_ = true;
  }

  [[nodiscard]] bool prepare_output(const std::string& subject) const override {
    try {
      const std::int32_t id = registry()->identify(subject, dialect_->schema());
      if (id_ == 0) find_path(id);
      if (const std::int32_t other = id_.exchange(id); other != 0 && other != id)
        throw SetupError(fmt::format(
            "subject '{}' has another id for a schema than the last; give each topic a codec of its own", subject));
      return true;
    } catch (const RegistryAway& away) {
      if (log::worth_repeating(++failures_)) log::warning(std::string("the start waits, as ") + away.what());
      return false;
    }
  }

  [[nodiscard]] std::vector<std::string> faults_in_registry(const std::string& subject, bool writes) const override {
    if (writes) return registry()->objections(subject, dialect_->schema());
    try {
      const std::optional<Schema> latest = registry()->latest(subject);
      if (!latest) return {"it is read, and the registry has no such subject"};
      std::ignore = dialect_->reading_for(*latest);
      return {};
    } catch (const BadRecord& bad) {
      return {fmt::format("its latest version cannot be read: {}", bad.what())};
    }
  }

  [[nodiscard]] std::vector<std::string> faults_against(std::string_view older, Compatibility level) const override {
    return dialect_->faults_against(older, level);
  }

  [[nodiscard]] std::unique_ptr<ContainerCutter> cutter() const override {
    return dialect_->cutter([this](const Schema& schema) {
      std::string prefix;
      append_frame(--last_local_id_, prefix);
      cache_.put(prefix.substr(1), dialect_->plain_reading_for(schema));
      return prefix;
    });
  }

 private:
  // This runs before any record is written with a registry's id, so `write` can read `path_` without a lock.
  void find_path(std::int32_t id) const {
    std::string path = dialect_->message_path([&] {
      std::string frame;
      append_frame(id, frame);
      std::optional<Schema> registered = registry()->fetch(frame.substr(1), true);
      if (!registered) throw RegistryAway(fmt::format("the schema registry does not yet give schema {}", id));
      return *std::move(registered);
    });
    const std::scoped_lock lock(mutex_);
    if (path != path_) path_ = std::move(path);
  }

  void read_single_object(const Frame& frame, const Payload& payload, void* into) const {
    if (frame.id != fingerprint_) {
      throw BadRecord(fmt::format(
          "it is in Avro's single-object encoding, {}; read it with avro_with_schema() and its writer's schema",
          fingerprint_.empty() ? "which this codec does not read" : "with another schema's fingerprint"));
    }
    std::call_once(resolved_own_, [&] { own_reading_ = dialect_->plain_reading_for(dialect_->schema()); });
    own_reading_(frame.body, payload, into);
  }

  [[nodiscard]] std::shared_ptr<Registry> registry() const {
    const std::scoped_lock lock(mutex_);
    return registry_;
  }

  [[nodiscard]] Reading fetch(const std::string& id) const {
    const std::shared_ptr<Registry> source = registry();
    const std::string name = name_of_id(id);
    if (!source) {
      if (has_schema_ && id == std::string(id_size, 0)) return dialect_->reading_for(dialect_->schema());
      throw BadRecord(fmt::format("there is no --schema-registry to ask for {}", name));
    }
    const bool impossible = id.size() == id_size && static_cast<unsigned char>(id.front()) >= 0x80;
    const std::optional<Schema> schema = impossible ? std::nullopt : source->fetch(id, is_protobuf_);
    if (!schema) throw BadRecord(fmt::format("the registry does not have {}", name));
    try {
      return dialect_->reading_for(*schema);
    } catch (const BadRecord& bad) {
      throw BadRecord(fmt::format("{} cannot be read: {}", name, bad.what()));
    }
  }

  std::unique_ptr<const Dialect> dialect_;
  SharedFormat plain_;
  std::string subject_;
  bool has_schema_;
  bool is_protobuf_ = dialect_->schema().type == "PROTOBUF";
  mutable std::string path_ = dialect_->message_path([this] { return dialect_->schema(); });
  std::string fingerprint_ = dialect_->fingerprint();
  mutable std::once_flag resolved_own_;
  mutable Reading own_reading_;
  mutable std::atomic<std::int32_t> id_ = 0;
  mutable std::atomic<std::int32_t> last_local_id_ = 0;
  mutable std::atomic<std::uint64_t> failures_ = 0;
  mutable std::atomic<bool> is_connected_ = false;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Registry> registry_;
  mutable SchemaCache cache_{[this](const std::string& id) { return fetch(id); }};
};

}  // namespace

std::vector<std::string> Dialect::faults_against(std::string_view /*older*/, Compatibility /*level*/) const {
  throw SetupError("only Avro schemas can be checked against files; check the others with --schema-registry");
}

SharedFormat registry_format(std::unique_ptr<const Dialect> dialect, SharedFormat plain, std::string subject) {
  return std::make_shared<RegistryFormat>(std::move(dialect), std::move(plain), std::move(subject));
}

}  // namespace millrace::detail
