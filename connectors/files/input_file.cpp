#include <millrace/connectors/files/input_file.hpp>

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
    : name_(spec.name),
      descriptor_(spec.inherited ? ::fcntl(*spec.inherited, F_DUPFD_CLOEXEC, 3)
                                 : ::open(spec.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  struct stat status{};
  if (!descriptor_ || ::fstat(descriptor_.get(), &status) != 0) {
    const int cause = errno;
    throw SetupError(fmt::format("cannot read {}: {}; {}", spec.described(FileSpec::Use::input), std::strerror(cause),
                                 cause == EMFILE ? "raise `ulimit -n`" : "check its path and permissions"));
  }
  if (S_ISDIR(status.st_mode)) {
    if (spec.topic.empty()) throw SetupError(name_ + " is a directory; name a file");
    throw SetupError(fmt::format("{} is a directory; give each file in it its own --input {}=FILE", name_, spec.topic));
  }
  if (S_ISREG(status.st_mode)) {
    start_ = ::lseek(descriptor_.get(), 0, SEEK_CUR);
    size_ = status.st_size - start_;
  }
}

std::optional<std::size_t> InputFile::read(std::span<char> buffer) {
  interrupted_ = false;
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
  throw Error(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
}

InputFile InputFile::again() const {
  InputFile other;
  other.name_ = name_;
  other.size_ = size_;
  other.start_ = start_;
  other.descriptor_.reset(::fcntl(descriptor_.get(), F_DUPFD_CLOEXEC, 3));
  if (!other.descriptor_) throw Error(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  return other;
}

}  // namespace millrace::detail::files
