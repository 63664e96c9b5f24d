// The records in corrections-1/ are a reset's note and a correction of retained results, in their first formats.
#include <filesystem>
#include <fstream>
#include <iterator>

#include <catch2/catch_test_macros.hpp>

#include <millrace/app/correction/reset_note.hpp>
#include <millrace/engine/dead_letter/correction.hpp>
#include <millrace/engine/operators/windows/window_output.hpp>

namespace {

using namespace millrace::detail;

const std::filesystem::path frozen_corrections = std::filesystem::path(MILLRACE_FORMATS_DIRECTORY) / "corrections-1";

std::string frozen_record(const char* name) {
  std::ifstream file(frozen_corrections / name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

TEST_CASE("The frozen note of a reset is read whole") {
  const ResetNote note = ResetNote::in(frozen_record("reset-note"));
  CHECK(note.generation == 7);
  CHECK(note.producers == std::vector<std::int64_t>{1000, 1001});
  REQUIRE(note.inputs.size() == 1);
  CHECK(std::tie(note.inputs[0].topic, note.inputs[0].partition, note.inputs[0].reached) == std::tuple("in", 2, 90));
  CHECK(note.inputs[0].skips_start);
  CHECK(note.replaced_input == "in");
  CHECK(note.output_ends.at("out") == std::vector<std::int64_t>{5, 6});
  CHECK(note.last_version == 123);
  CHECK(note.is_sole_writer);
  CHECK(note.has_orphans);
}

TEST_CASE("The frozen correction is read whole") {
  const std::string value = frozen_record("correction");
  RawRecord record(0);
  record.key = "correction";
  record.value = value;
  const Correction correction = Correction::in(record).value();
  CHECK(correction.store == "counts");
  CHECK(correction.state == "topic id");
  wire::Reader reader(correction.change);
  const RetainedEntry put = RetainedEntry::read(reader);
  CHECK(std::tie(put.key, put.marks[0], put.marks[1], put.object) == std::tuple("put", 60, 1, "object"));
  const RetainedEntry erased = RetainedEntry::read(reader);
  CHECK(erased.key == "erased");
  CHECK_FALSE(erased.object);
  CHECK(reader.done());
}

TEST_CASE("Freeze the records of corrections", "[.freeze-corrections]") {
  REQUIRE(std::filesystem::create_directory(frozen_corrections));
  std::ofstream(frozen_corrections / "reset-note", std::ios::binary)
      << ResetNote{7, {1000, 1001}, {{"in", 2, 90, true}}, "in", {{"out", {5, 6}}}, 123, true, true}.record_value();
  std::string change;
  RetainedEntry{"put", {60, 1}, "object"}.append_to(change);
  RetainedEntry{"erased"}.append_to(change);
  std::ofstream(frozen_corrections / "correction", std::ios::binary)
      << Correction{"counts", "topic id", change}.record_value();
}
