#include <millrace/connectors/files/file_spec.hpp>

#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <set>
#include <span>

#include <fmt/format.h>
#include <unistd.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/files/folders.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

struct Spelling {
  std::string_view text;
  FileFormat format;
};

constexpr std::array<Spelling, 9> prefixes{{{"avro:", FileFormat::avro},
                                            {"parquet:", FileFormat::parquet},
                                            {"json:", FileFormat::json},
                                            {"headerless-csv:", FileFormat::headerless_csv},
                                            {"jsonl:", FileFormat::json_lines},
                                            {"csv:", FileFormat::csv},
                                            {"tsv:", FileFormat::tsv},
                                            {"records:", FileFormat::records},
                                            {"table:", FileFormat::table}}};
constexpr std::array<Spelling, 7> extensions{{{".avro", FileFormat::avro},
                                              {".parquet", FileFormat::parquet},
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

Compression compression_by_name(const std::filesystem::path& path) {
  const std::string extension = path.extension();
  if (loosely_equal(extension, ".gz")) return Compression::gzip;
  return loosely_equal(extension, ".zst") || loosely_equal(extension, ".zstd") ? Compression::zstd : Compression::none;
}

std::optional<FileFormat> format_by_name(const FileSpec& spec) {
  const std::filesystem::path path = spec.path;
  const std::filesystem::path unpacked = spec.compression == Compression::none ? path : path.stem();
  if (const auto format = look_up(extensions, unpacked.extension().native())) return format;
  // Pipes and devices rarely have an extension. A directory is let through here, because it is refused later with a
  // better message.
  std::error_code ignored;
  const auto status = std::filesystem::status(spec.path, ignored);
  if (spec.inherited || is_other(status) || is_directory(status)) return FileFormat::json_lines;
  return std::nullopt;
}

// A topic's `[FORMAT:]FILE`.
struct GivenPath {
  GivenPath(std::string_view of_topic, std::string_view text, FileSpec::Use for_use)
      : use(for_use), topic(of_topic), path(text), as_written(fmt::format("'{}'", text)) {
    const std::string_view prefix = path.substr(0, path.find(':') + 1);
    format = look_up(prefixes, prefix);
    if (format) path.remove_prefix(prefix.size());
  }

  static GivenPath in_flag(std::string_view text, FileSpec::Use use) {
    const std::string_view flag = use == FileSpec::Use::input ? "--input" : "--output";
    const std::size_t equals = text.find('=');
    GivenPath given(text.substr(0, equals), equals == std::string_view::npos ? "" : text.substr(equals + 1), use);
    if (equals == 0 || given.path.empty())
      throw SetupError(fmt::format("{0} '{1}' does not name a topic and a file; write {0} TOPIC=FILE", flag, text));
    given.as_written = fmt::format("{} '{}'", flag, text);
    given.before_format = text.substr(0, equals + 1);
    return given;
  }

  [[nodiscard]] FileSpec spec_of(std::string_view file) const {
    FileSpec spec = FileSpec::plain(file, use);
    spec.topic = topic;
    const std::optional<FileFormat> known = format ? format : format_by_name(spec);
    if (!known && file != path) {
      refuse(
          fmt::format("the name of {} does not tell its format. To leave it out, give a glob such as 'FOLDER/*.csv'. "
                      "To read it, put a format before the path, as in {}csv:{}",
                      file, before_format, path));
    }
    if (!known) {
      refuse(fmt::format(
          "the file's name does not tell its format; use a name that ends in .jsonl, .ndjson, .json, .csv, "
          ".tsv or .parquet, or put jsonl:, csv:, tsv:{} before it, as in {}csv:FILE",
          use == FileSpec::Use::input ? ", parquet:, records: or avro:" : ", records: or table:", before_format));
    }
    spec.format = *known;
    if (spec.format == FileFormat::parquet && spec.compression != Compression::none)
      refuse("Parquet compresses its own columns, and cannot be used inside another compressed file");
    return spec;
  }

  [[noreturn]] void refuse(std::string_view why) const { throw SetupError(fmt::format("{}: {}", as_written, why)); }

  FileSpec::Use use;
  std::string_view topic;
  std::string_view path;
  std::optional<FileFormat> format;
  // These are for messages.
  std::string as_written;
  std::string_view before_format;
};

std::vector<FileSpec> input_files_at(const GivenPath& given) {
  if (given.path.empty()) given.refuse("it names no file");
  if (given.format == FileFormat::table) given.refuse("a table cannot be read; use jsonl:, csv:, tsv: or records:");
  std::vector<FileSpec> specs;
  std::set<std::string> unpacked;
  Listing listing = list_files(std::string(given.path));
  for (const std::string& path : listing.hidden) {
    // Whether such a file is a part of the data, or a draft or an unfinished copy, is not for millrace to guess.
    if (!given.format && !format_by_name(FileSpec::plain(path, given.use))) continue;
    given.refuse(fmt::format(
        "{} may hold records, but a name that starts with _ or . marks it as hidden. To read it, rename it. "
        "To leave it out, move it, or give a glob that does not match it",
        path));
  }
  for (auto& [path, columns] : listing.files) {
    FileSpec& spec = specs.emplace_back(given.spec_of(path));
    spec.folder_columns = std::move(columns);
    if (!unpacked.insert(spec.compression == Compression::none ? path : path.substr(0, path.rfind('.'))).second)
      given.refuse(fmt::format(
          "{} is there in another form too, so its records would count twice; remove one, or give a glob", path));
  }
  return specs;
}

}  // namespace

FileSpec FileSpec::plain(std::string_view path, Use use) {
  FileSpec spec{.path = std::string(path), .name = std::string(path), .inherited = inherited_descriptor(path, use)};
  spec.compression = compression_by_name(spec.path);
  if (spec.inherited == STDIN_FILENO) spec.name = "standard input";
  if (spec.inherited == STDOUT_FILENO) spec.name = "standard output";
  return spec;
}

std::string FileSpec::described(Use use) const {
  return topic.empty() ? name
                       : fmt::format("{}, the {} of topic {}", name, use == Use::input ? "input" : "output", topic);
}

std::vector<FileSpec> FileSpec::parse_input(std::string_view text) {
  return input_files_at(GivenPath::in_flag(text, Use::input));
}

std::vector<FileSpec> FileSpec::parse_input(std::string_view topic, std::string_view path) {
  return input_files_at({topic, path, Use::input});
}

bool has_topic_of_several_files(std::span<const std::string> inputs) {
  std::map<std::string, int> counts;
  for (const std::string& input : inputs) {
    for (const FileSpec& spec : FileSpec::parse_input(input)) {
      if (++counts[spec.topic] > 1) return true;
    }
  }
  return false;
}

FileSpec FileSpec::parse_output(std::string_view text) {
  const GivenPath given = GivenPath::in_flag(text, Use::output);
  FileSpec spec = given.spec_of(given.path);
  if (spec.format == FileFormat::avro) given.refuse("Avro files are only read; write JSON Lines, or to kafka:NAME");
  return spec;
}

}  // namespace millrace::detail::files
