#include <millrace/connectors/files/input_file.hpp>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::files {

InputFile::InputFile(const FileSpec& spec)
    : spec_(spec),
      descriptor_(spec.inherited ? ::fcntl(*spec.inherited, F_DUPFD_CLOEXEC, 3)
                                 : ::open(spec.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  struct stat status{};
  if (!descriptor_ || ::fstat(descriptor_.get(), &status) != 0) {
    const int cause = errno;
    throw SetupError(fmt::format("cannot read {}: {}; {}", spec.described(FileSpec::Use::input), std::strerror(cause),
                                 cause == EMFILE ? "raise `ulimit -n`" : "check its path and permissions"));
  }
  if (S_ISDIR(status.st_mode)) throw SetupError(name() + " is a directory; name a file");
  if (spec.compression != Compression::none) stages_.push_back({decompressor(spec.compression)});
  if (!spec.encoding.empty()) stages_.push_back({text_decoder(spec.encoding)});
  if (S_ISREG(status.st_mode)) {
    start_ = ::lseek(descriptor_.get(), 0, SEEK_CUR);
    size_ = status.st_size - start_;
  }
}

std::optional<std::size_t> InputFile::read(std::span<char> buffer) {
  interrupted_ = false;
  return read_through(stages_.size(), buffer);
}

std::optional<std::size_t> InputFile::read_through(std::size_t stages, std::span<char> buffer) {
  if (stages == 0) return read_unfiltered(buffer);
  Stage& stage = stages_[stages - 1];
  for (;;) {
    const std::size_t given = stage.pending.size();
    std::span<char> room = buffer;
    try {
      stage.filter->convert(stage.pending, room, stage.is_last);
    } catch (const Error& error) {
      throw Error(fmt::format("{} {}", name(), error.what()));
    }
    if (room.size() < buffer.size()) return buffer.size() - room.size();
    if (stage.pending.size() < given) continue;
    if (stage.is_last && stage.filter->is_complete()) return 0;
    if (stage.is_last) throw Error(name() + " is cut short; copy or write it again");
    std::ranges::copy(stage.pending, stage.buffer.begin());
    stage.pending = {stage.buffer.data(), given};
    const std::optional<std::size_t> count = read_through(stages - 1, std::span(stage.buffer).subspan(given));
    if (!count) return std::nullopt;
    stage.pending = {stage.buffer.data(), given + *count};
    stage.is_last = *count == 0;
  }
}

std::optional<std::size_t> InputFile::read_unfiltered(std::span<char> buffer) {
  ssize_t count = -1;
  if (size_) {
    count = ::pread(descriptor_.get(), buffer.data(), buffer.size(), start_ + done_);
  } else {
    // A signal ends `poll` even under SA_RESTART, and the timeout covers one that came just before the call.
    pollfd watched{.fd = descriptor_.get(), .events = POLLIN};
    const int ready = ::poll(&watched, 1, 100);
    if (ready == 0) return std::nullopt;
    if (ready > 0) count = ::read(descriptor_.get(), buffer.data(), buffer.size());
  }
  if (count >= 0) {
    done_ += count;
    return count;
  }
  interrupted_ = errno == EINTR;
  if (interrupted_ || errno == EAGAIN) return std::nullopt;
  throw Error(fmt::format("cannot read {}: {}", name(), std::strerror(errno)));
}

std::optional<double> InputFile::progress(std::size_t unused) const {
  if (!size_) return std::nullopt;
  const std::int64_t done = done_ - (stages_.empty() ? static_cast<std::int64_t>(unused) : 0);
  return done >= *size_ ? 1.0 : static_cast<double>(done) / static_cast<double>(*size_);
}

}  // namespace millrace::detail::files
