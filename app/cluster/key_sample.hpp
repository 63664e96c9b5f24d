#pragma once

#include <memory>

#include <millrace/app/cluster/inspection.hpp>
#include <millrace/engine/context/key_evidence.hpp>

namespace millrace::detail {

/// Gathers what is known of the inputs' keys before a run: from all checkpoints, and from the first records of each
/// partition that has not been read yet. A worker reads only its own partitions, so without this two workers could each
/// find another partitioner. Throws `Error` if equal keys would not meet.
[[nodiscard]] std::shared_ptr<KeyEvidence> sample_keys(const Plan& plan, const Settings& settings, kafka::Admin& admin,
                                                       const Inspection& inspection, const kafka::Offsets& starts);

}  // namespace millrace::detail
