#include <millrace/connectors/files/claims.hpp>

#include <fmt/format.h>
#include <sys/stat.h>

#include <millrace/connectors/files/output_file.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {

Claims::Claim Claims::identify(const FileSpec& spec, bool writes) {
  struct stat status{};
  if ((spec.inherited ? ::fstat(*spec.inherited, &status) : ::stat(spec.path.c_str(), &status)) != 0) {
    return {.spec = spec, .writes = writes, .identity = spec.inherited ? spec.path : resolve_links(spec.path).native()};
  }
  return {.spec = spec,
          .writes = writes,
          .identity = fmt::format("{}:{}", status.st_dev, status.st_ino),
          .is_pipe = S_ISFIFO(status.st_mode),
          .is_shared = S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode)};
}

void Claims::read(const FileSpec& spec) {
  Claim claim = identify(spec, false);
  for (const Claim& earlier : claims_) {
    const bool same_stream = spec.inherited && spec.inherited == earlier.spec.inherited;
    if (same_stream || (claim.is_pipe && claim.identity == earlier.identity)) {
      throw SetupError(
          fmt::format("{} is given twice, for topics {} and {}, but can be read only once; save it to a file",
                      spec.name, earlier.spec.topic, spec.topic));
    }
  }
  claims_.push_back(std::move(claim));
}

void Claims::write(const FileSpec& spec) {
  Claim claim = identify(spec, true);
  for (const Claim& earlier : claims_) {
    // Standard output and standard error often lead to the same file. They then share one position, so neither
    // overwrites the other.
    const bool both_streams = earlier.writes && earlier.spec.inherited && spec.inherited;
    if (claim.identity != earlier.identity || claim.is_shared || both_streams) continue;
    throw SetupError(fmt::format("{}, the output of topic {}, is also the {} of topic {}{}; write it to another file",
                                 spec.name, spec.topic, earlier.writes ? "output" : "input", earlier.spec.topic,
                                 spec.name == earlier.spec.name ? "" : fmt::format(" ({})", earlier.spec.name)));
  }
  claims_.push_back(std::move(claim));
}

}  // namespace millrace::detail::files
