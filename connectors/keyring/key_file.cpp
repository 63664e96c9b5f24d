// The format of a key file. Each line is one record of key_record.cpp, which has the version byte: "key ", the key's id
// in base64, a space, and the record's value in base64. Lines are appended, or overwritten by lines of the same length,
// under an exclusive `flock`. A last line that lacks its line break is left from a crash. Nothing was sealed with its
// key, so the next record takes its place.
#include <millrace/connectors/keyring/key_file.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::keyring {
namespace {

constexpr std::string_view line_start = "key ";

class KeyFile final : public KeyLog {
 public:
  explicit KeyFile(std::string path) : path_(std::move(path)) {
    struct stat status{};
    if (::stat(path_.c_str(), &status) != 0) {
      throw SetupError(fmt::format("cannot read key file {}: {}. To start without any keys, create an empty file",
                                   path_, std::strerror(errno)));
    }
    if (!S_ISREG(status.st_mode)) throw SetupError(fmt::format("key file {} is not a regular file", path_));
    inode_ = status.st_ino;
  }

  [[nodiscard]] std::string name() const override { return "key file " + path_; }

  void read_new(const Visit& visit) override {
    position_ = scan(open(LOCK_SH), position_, [&](const Line& line) { visit(line.id, line.stored); });
  }

  void append(std::string_view id, std::string_view stored) override {
    const File file = open(LOCK_EX);
    const long end = scan(file, std::max(position_, appended_to_), [](const Line&) {});
    const std::string line = text_of(id, stored);
    write_at(file, end, line);
    appended_to_ = end + std::ssize(line);
  }

  std::string purge(std::string_view /*filler_id*/, std::string_view /*filler*/) override {
    const File file = open(LOCK_EX);
    std::map<std::string, std::vector<Line>> by_id;
    scan(file, 0, [&](const Line& line) { by_id[line.id].push_back(line); });
    for (const auto& [id, lines] : by_id) {
      const std::string& last = lines.back().stored;
      for (const Line& line : lines) {
        if (line.stored != last && line.stored.size() == last.size()) write_at(file, line.offset, text_of(id, last));
      }
    }
    return "Destroyed keys have been overwritten in the key file.";
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using File = std::unique_ptr<std::FILE, Close>;

  struct Line {
    long offset = 0;
    std::string id;
    std::string stored;
  };

  static std::string text_of(std::string_view id, std::string_view stored) {
    std::string line(line_start);
    append_base64(id, line);
    append_base64(stored, line += ' ');
    return line + '\n';
  }

  void require(bool succeeded) const {
    if (!succeeded) throw SystemFault(fmt::format("cannot use {}: {}", name(), std::strerror(errno)));
  }

  // The lock lasts until the file is closed.
  [[nodiscard]] File open(int lock) const {
    File file(std::fopen(path_.c_str(), lock == LOCK_EX ? "r+e" : "re"));
    require(file != nullptr);
    while (::flock(::fileno(file.get()), lock) != 0) require(errno == EINTR);
    struct stat status{};
    require(::fstat(::fileno(file.get()), &status) == 0);
    if (status.st_ino != inode_ || status.st_size < std::max(position_, appended_to_))
      throw SystemFault(name() + " has been replaced or cut short while it was in use");
    return file;
  }

  // Visits the whole lines from `offset` on, and returns where they end.
  long scan(const File& file, long offset, const std::function<void(const Line&)>& visit) const {
    require(std::fseek(file.get(), offset, SEEK_SET) == 0);
    for (std::array<char, 1024> buffer{}; std::fgets(buffer.data(), buffer.size(), file.get()) != nullptr;) {
      const std::string_view text = buffer.data();
      const bool starts_well = !text.empty() && (text.starts_with(line_start) || line_start.starts_with(text));
      if (starts_well && std::feof(file.get()) != 0 && !text.ends_with('\n')) return offset;
      const std::size_t gap = text.find(' ', line_start.size());
      if (!starts_well || !text.ends_with('\n') || gap == std::string_view::npos) refuse_line(offset);
      Line line{offset};
      try {
        read_base64(text.substr(line_start.size(), gap - line_start.size()), line.id);
        read_base64(trimmed(text.substr(gap)), line.stored);
      } catch (const BadRecord&) {
        refuse_line(offset);
      }
      visit(line);
      offset += std::ssize(text);
    }
    require(std::ferror(file.get()) == 0);
    return offset;
  }

  [[noreturn]] void refuse_line(long offset) const {
    throw SystemFault(
        fmt::format("the line at byte {} of {} is not a key. Check the file's name, or restore it", offset, name()));
  }

  void write_at(const File& file, long offset, const std::string& line) const {
    require(std::fseek(file.get(), offset, SEEK_SET) == 0 && std::fputs(line.c_str(), file.get()) >= 0 &&
            std::fflush(file.get()) == 0 && ::fdatasync(::fileno(file.get())) == 0);
  }

  std::string path_;
  ino_t inode_ = 0;
  long position_ = 0;
  long appended_to_ = 0;
};

}  // namespace

std::unique_ptr<KeyLog> open_key_file(const std::string& path) { return std::make_unique<KeyFile>(path); }

}  // namespace millrace::detail::keyring
