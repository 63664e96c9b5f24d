#pragma once

#include <cstdint>

#include <millrace/engine/operators/async/effect_fence.hpp>

namespace millrace::detail {

/// The settings of effects, lookups and read models, in `EngineSettings::operators`.
struct AsyncSettings {
  /// Makes calls on the worker's own thread, so that tests are deterministic.
  bool calls_inline = false;
  /// A task stops reading while this many records await their first call at one node.
  std::int64_t call_backlog = 10'000;
  /// The input for which effects must not be called. The fences must outlive the worker.
  const EffectFences* fences = nullptr;
};

}  // namespace millrace::detail
