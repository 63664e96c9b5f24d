#include <millrace/connectors/files/file_spec.hpp>

#include <array>
#include <charconv>
#include <filesystem>
#include <span>

#include <fmt/format.h>
#include <unistd.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

struct Spelling {
  std::string_view text;
  FileFormat format;
};

constexpr std::array<Spelling, 7> prefixes{{{"avro:", FileFormat::avro},
                                            {"headerless-csv:", FileFormat::headerless_csv},
                                            {"jsonl:", FileFormat::json_lines},
                                            {"csv:", FileFormat::csv},
                                            {"tsv:", FileFormat::tsv},
                                            {"records:", FileFormat::records},
                                            {"table:", FileFormat::table}}};
constexpr std::array<Spelling, 6> extensions{{{".avro", FileFormat::avro},
                                              {".jsonl", FileFormat::json_lines},
                                              {".ndjson", FileFormat::json_lines},
                                              {".json", FileFormat::json},
                                              {".csv", FileFormat::csv},
                                              {".tsv", FileFormat::tsv}}};

std::optional<FileFormat> look_up(std::span<const Spelling> spellings, std::string_view text) {
  for (const Spelling& each : spellings) {
    if (loosely_equal(each.text, text)) return each.format;
  }
  return std::nullopt;
}

std::optional<int> inherited_descriptor(std::string_view path, FileSpec::Use use) {
  if (path == "-") return use == FileSpec::Use::input ? STDIN_FILENO : STDOUT_FILENO;
  if (path == "/dev/stdin") return STDIN_FILENO;
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int number = 0;
    const auto [rest, error] = std::from_chars(path.data() + folder.size(), path.data() + path.size(), number);
    if (error == std::errc() && rest == path.data() + path.size()) return number;
  }
  return std::nullopt;
}

std::optional<FileFormat> format_by_name(const FileSpec& spec) {
  if (const auto format = look_up(extensions, std::filesystem::path(spec.path).extension().native())) return format;
  // Pipes and devices rarely have an extension. A directory is let through here, because it is refused later with a
  // better message.
  std::error_code ignored;
  const auto status = std::filesystem::status(spec.path, ignored);
  if (spec.inherited || is_other(status) || is_directory(status)) return FileFormat::json_lines;
  return std::nullopt;
}

}  // namespace

FileSpec FileSpec::plain(std::string_view path, Use use) {
  FileSpec spec{.path = std::string(path), .name = std::string(path), .inherited = inherited_descriptor(path, use)};
  if (spec.inherited == STDIN_FILENO) spec.name = "standard input";
  if (spec.inherited == STDOUT_FILENO) spec.name = "standard output";
  return spec;
}

std::string FileSpec::described(Use use) const {
  return topic.empty() ? name
                       : fmt::format("{}, the {} of topic {}", name, use == Use::input ? "input" : "output", topic);
}

FileSpec FileSpec::parse(std::string_view text, Use use) {
  const std::string_view flag = use == Use::input ? "--input" : "--output";
  const std::size_t equals = text.find('=');
  std::string_view path = equals == std::string_view::npos ? "" : text.substr(equals + 1);
  const std::string_view prefix = path.substr(0, path.find(':') + 1);
  std::optional<FileFormat> format = look_up(prefixes, prefix);
  if (format) path.remove_prefix(prefix.size());
  if (equals == 0 || path.empty()) {
    throw SetupError(fmt::format("{0} '{1}' does not name a topic and a file; write {0} TOPIC=FILE", flag, text));
  }
  if (format == FileFormat::table && use == Use::input) {
    throw SetupError(fmt::format("--input '{}': a table cannot be read; use jsonl:, csv:, tsv: or records:", text));
  }

  FileSpec spec = plain(path, use);
  spec.topic = text.substr(0, equals);
  if (!format) format = format_by_name(spec);
  if (!format && use == Use::input && path.ends_with(".gz")) {
    throw SetupError(fmt::format("{} is compressed with gzip; unpack it first, or pipe it in from zcat", path));
  }
  if (!format) {
    throw SetupError(
        fmt::format("{} '{}': the file's name does not tell its format; use a name that ends in .jsonl, .ndjson, "
                    ".json, .csv or .tsv, or put jsonl:, csv:, tsv:{} before it, as in {}=csv:FILE",
                    flag, text, use == Use::input ? ", records: or avro:" : ", records: or table:", spec.topic));
  }
  if (format == FileFormat::avro && use == Use::output)
    throw SetupError(fmt::format("--output '{}': Avro files are only read; write JSON Lines, or to kafka:NAME", text));
  spec.format = *format;
  return spec;
}

}  // namespace millrace::detail::files
