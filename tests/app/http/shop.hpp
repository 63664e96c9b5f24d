#pragma once

#include <atomic>
#include <string>

#include <millrace/millrace.hpp>

/// Reads PREFIXsales, whose keys are customers and whose values are amounts, into these stores:
///
///   totals     each customer's sum, with its versions
///   amounts    how often each amount has come, behind a repartition
///   minutes    each customer's sum by minute, with closed windows retained
///   stamps     a random number from each customer's last sale, which also goes to PREFIXstamps. No work that is done
///              again gives the same, so one that is rolled back never reaches that topic
///
/// A sale of -1 does not return while `stall` is set.
void build_shop(millrace::Topology& topology, const std::string& prefix, const std::atomic<bool>& stall);
