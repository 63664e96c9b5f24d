#pragma once

#include <memory>

#include <millrace/app/cluster/inspection.hpp>
#include <millrace/engine/context/key_evidence.hpp>

namespace millrace::detail {

/// Finds out before a run how the inputs' producers partition their keys. A worker reads only its own partitions, so
/// two workers could otherwise each settle on a different partitioner, and neither would notice. The evidence comes
/// from all checkpoints, and from the first records of each partition that has not been read yet.
///
/// Throws `Error` if records with equal keys would reach different tasks.
[[nodiscard]] std::shared_ptr<KeyEvidence> sample_keys(const Plan& plan, const Settings& settings, kafka::Admin& admin,
                                                       const Inspection& inspection, const kafka::Offsets& starts);

}  // namespace millrace::detail
