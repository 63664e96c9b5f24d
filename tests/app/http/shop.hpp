#pragma once

#include <atomic>
#include <string>

#include <millrace/millrace.hpp>

/// Reads PREFIXsales, whose keys are customers and whose values are amounts, into these stores:
///
///   totals     each customer's sum, with its versions
///   amounts    how often each amount has occurred, behind a repartition
///   minutes    each customer's sum by minute, with closed windows retained
///   stamps     a random number from each customer's last sale, which also goes to PREFIXstamps. Repeated work draws
///              another number, so a number that was rolled back never reaches that topic
///
/// The callback for a sale of -1 blocks while `stall` is set.
void build_shop(millrace::Topology& topology, const std::string& prefix, const std::atomic<bool>& stall);
