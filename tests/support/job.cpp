#include "support/job.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/operators/async/async_settings.hpp>

mr::detail::EngineSettings Job::random_settings() {
  mr::detail::EngineSettings settings;
  settings.operators.of<mr::detail::AsyncSettings>().calls_inline = true;
  settings.batch_records = between(1, 8);
  settings.firing_effort = one_in(2) ? between(1, 3) : 1000;
  settings.frame_bytes = one_in(2) ? 50 : 10'000;
  settings.cache_bytes = one_in(2) ? between(0, 3000) : 1'000'000;
  if (one_in(2)) spill_early(settings, between(0, 3), between(16, 200));
  settings.restores_at_once = between(1, 4);
  // Watermarks that are sent only on demand must still close every window.
  if (one_in(2)) settings.eager_watermark_partitions = 0;
  settings.lazy_watermark_interval = mr::never;
  return settings;
}

std::string difference(std::string_view what, const Lines& got, const Lines& expected) {
  Lines missing;
  Lines extra;
  std::ranges::set_difference(expected, got, std::back_inserter(missing));
  std::ranges::set_difference(got, expected, std::back_inserter(extra));
  if (missing.empty() && extra.empty()) return "";
  return fmt::format("{}: {} missing, such as '{}'; {} too many, such as '{}'. ", what, missing.size(),
                     missing.empty() ? "" : missing.front(), extra.size(), extra.empty() ? "" : extra.front());
}
