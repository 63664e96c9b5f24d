#include <string>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <millrace/engine/recovery/signature_migration.hpp>

namespace {

using millrace::detail::signature_from_sentence;
using millrace::detail::StoreSignature;

TEST_CASE("Each shape of sentence that older checkpoints have becomes a signature") {
  const std::vector<std::pair<std::string, StoreSignature>> cases{
      {"a key-value store of i64 by key string", {"key-value-store", {"string"}, {"i64"}}},
      {"the ids seen of by key string", {"ids-seen", {"string"}}},
      {"the look-up's queue of record by key (string,i32)", {"lookup-queue", {"(string,i32)"}, {"record"}}},
      {"the left foreign key join of record and string by key string and i64",
       {"left-foreign-key-join", {"string", "i64"}, {"record", "string"}}},
      {"the inner stream join of i64 and i64 by key string, from 5m before to 0s after",
       {"inner-stream-join", {"string"}, {"i64", "i64"}, {{"before", "5m"}, {"after", "0s"}}}},
      {"count_distinct of i64 by key string in days in Europe/Berlin offset 6h, results on time",
       {"count_distinct", {"string"}, {"i64"}, {{"window", "days in Europe/Berlin offset 6h"}, {"emit", "on-time"}}}},
      {"aggregate of record in order by key i32 in sessions with a gap of 30m, updates",
       {"aggregate",
        {"i32"},
        {"record"},
        {{"window", "sessions with a gap of 30m"}, {"emit", "updates"}, {"order", "required"}}}},
      {"sum of f64 by key string in hopping 5m by 1m, final results",
       {"sum", {"string"}, {"f64"}, {{"window", "hopping 5m by 1m"}, {"emit", "final"}}}}};
  for (const auto& [sentence, expected] : cases) {
    CAPTURE(sentence);
    CHECK(signature_from_sentence(sentence) == expected);
  }
}

TEST_CASE("Text that is no such sentence gives a signature without keys, which no store has") {
  for (const char* text : {"", "a ", " of", "something else", "count of i64"})
    CHECK(signature_from_sentence(text).keys.empty());
}

}  // namespace
