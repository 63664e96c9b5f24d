#include <millrace/connectors/files/claims.hpp>

#include <boost/range/iterator_range_core.hpp>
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
  const Claim claim = identify(spec, false);
  for (const auto& [identity, earlier] : boost::make_iterator_range(claims_.equal_range(claim.identity))) {
    if (claim.is_pipe || (spec.inherited && spec.inherited == earlier.spec.inherited)) {
      throw SetupError(
          fmt::format("{} is given twice, for topics {} and {}, but can be read only once; save it to a file",
                      spec.name, earlier.spec.topic, spec.topic));
    }
    if (spec.topic == earlier.spec.topic && !claim.is_shared) {
      throw SetupError(fmt::format("{} is given twice for topic {}{}, so its records would count twice", spec.name,
                                   spec.topic, spec.name == earlier.spec.name ? "" : ", once as " + earlier.spec.name));
    }
  }
  claims_.emplace(claim.identity, claim);
}

void Claims::write(const FileSpec& spec) {
  const Claim claim = identify(spec, true);
  for (const auto& [identity, earlier] : boost::make_iterator_range(claims_.equal_range(claim.identity))) {
    // Standard output and standard error often lead to the same file. They then share one position, so neither
    // overwrites the other.
    const bool both_streams = earlier.writes && earlier.spec.inherited && spec.inherited;
    if (claim.is_shared || both_streams) continue;
    throw SetupError(fmt::format("{}, the output of topic {}, is also the {} of topic {}{}; write it to another file",
                                 spec.name, spec.topic, earlier.writes ? "output" : "input", earlier.spec.topic,
                                 spec.name == earlier.spec.name ? "" : fmt::format(" ({})", earlier.spec.name)));
  }
  claims_.emplace(claim.identity, claim);
}

}  // namespace millrace::detail::files
