#include <millrace/connectors/schema_registry/protobuf/message_path.hpp>

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail::proto {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::DescriptorProto;
using Messages = google::protobuf::RepeatedPtrField<DescriptorProto>;

struct FirstSyntaxError final : google::protobuf::io::ErrorCollector {
  void RecordError(int line, int /*column*/, absl::string_view message) override {
    if (text.empty()) text = fmt::format("line {}: {}", line + 1, std::string(message));
  }
  std::string text;
};

bool is_map_entry(const DescriptorProto& message) { return message.options().map_entry(); }

void put_map_entries_last(Messages& messages) {
  std::stable_partition(messages.pointer_begin(), messages.pointer_end(),
                        [](const DescriptorProto* message) { return !is_map_entry(*message); });
  for (DescriptorProto& message : messages) put_map_entries_last(*message.mutable_nested_type());
}

bool read_descriptor(const std::string& text, File& file) try {
  std::string bytes;
  read_base64(text, bytes);
  return file.ParseFromString(bytes);
} catch (const BadRecord&) {
  return false;
}

const DescriptorProto* message_named(const Messages& messages, std::string_view name) {
  const auto found =
      std::find_if(messages.begin(), messages.end(), [&](const auto& each) { return each.name() == name; });
  return found != messages.end() ? &*found : nullptr;
}

bool has_map_entries(const Descriptor* type) {
  for (int place = 0; type != nullptr && place < type->nested_type_count(); ++place) {
    if (type->nested_type(place)->options().map_entry()) return true;
  }
  return false;
}

// A record is never a map entry, so a writer whose path leads to one has counted in the other order. Returns the
// message that the writer meant, or null if that cannot be determined.
const DescriptorProto* meant_by(int place, const DescriptorProto& outer, const Descriptor& expected) {
  int left = place;
  for (const DescriptorProto& nested : outer.nested_type()) {
    if (!is_map_entry(nested) && left-- == 0) return &nested;
  }
  // The registry's copy has lost protoc's order, but this program's own copy of the outer message still has it.
  for (const Descriptor* own = expected.containing_type(); own != nullptr; own = own->containing_type()) {
    if (own->name() != outer.name() || own->nested_type_count() != outer.nested_type_size()) continue;
    const DescriptorProto* meant = message_named(outer.nested_type(), own->nested_type(place)->name());
    return meant != nullptr && !is_map_entry(*meant) ? meant : nullptr;
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<const File> file_in(const Schema& schema) {
  auto file = std::make_shared<File>();
  if (read_descriptor(schema.text, *file)) return file;
  file->Clear();
  FirstSyntaxError error;
  google::protobuf::io::ArrayInputStream text(schema.text.data(), static_cast<int>(schema.text.size()));
  google::protobuf::io::Tokenizer tokens(&text, &error);
  google::protobuf::compiler::Parser parser;
  parser.RecordErrorsTo(&error);
  if (!parser.Parse(&tokens, file.get())) throw BadRecord("it is no Protobuf schema: " + error.text);
  put_map_entries_last(*file->mutable_message_type());
  return file;
}

std::string path_to(const Descriptor& type, const std::function<Schema()>& registered) {
  std::vector<const Descriptor*> steps;
  for (const Descriptor* each = &type; each != nullptr; each = each->containing_type())
    steps.insert(steps.begin(), each);
  std::shared_ptr<const File> file;
  if (std::ranges::any_of(steps, [](const Descriptor* step) { return has_map_entries(step->containing_type()); }))
    file = file_in(registered());

  std::vector<std::int64_t> places;
  const Messages* choices = file ? &file->message_type() : nullptr;
  for (const Descriptor* step : steps) {
    if (choices == nullptr) {
      places.push_back(step->index());
      continue;
    }
    const DescriptorProto* found = message_named(*choices, step->name());
    if (found == nullptr)
      throw SystemFault(fmt::format("the registry's copy of {} lacks {}", type.file()->name(), step->full_name()));
    places.push_back(std::find(choices->pointer_begin(), choices->pointer_end(), found) - choices->pointer_begin());
    choices = &found->nested_type();
  }
  if (places.size() == 1 && places.front() == 0) places.clear();
  std::string path;
  wire::append_signed(std::ssize(places), path);
  for (const std::int64_t place : places) wire::append_signed(place, path);
  return path;
}

const DescriptorProto& follow_path(const File& file, const Descriptor& expected, std::string_view& body) try {
  wire::Reader in(body);
  const std::int64_t count = in.signed_varint();
  if (count < 0 || count > max_nesting) throw Error("");
  const DescriptorProto* message = nullptr;
  for (std::int64_t step = 0; step < std::max<std::int64_t>(count, 1); ++step) {
    const std::int64_t place = count == 0 ? 0 : in.signed_varint();
    const Messages& choices = message == nullptr ? file.message_type() : message->nested_type();
    if (place < 0 || place >= choices.size()) throw Error("");
    const DescriptorProto& chosen = choices[static_cast<int>(place)];
    message =
        message != nullptr && is_map_entry(chosen) ? meant_by(static_cast<int>(place), *message, expected) : &chosen;
    if (message == nullptr) throw Error("");
  }
  body = in.rest();
  return *message;
} catch (const Error&) {
  throw BadRecord("it does not start with the path to one of its schema's messages");
}

}  // namespace millrace::detail::proto
