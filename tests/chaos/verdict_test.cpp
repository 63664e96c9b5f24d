#include <catch2/catch_test_macros.hpp>

#include "chaos/model.hpp"

using namespace chaos;

namespace {

// A minute of input with an upgrade half-way through, and the correct output for it.
struct Sample {
  Sample() {
    Payments source(1);
    std::vector<Payment> payments;
    payments.reserve(6000);
    while (payments.size() < 6000) payments.push_back(source.next());
    expected = model(payments, source.now() - 30'000);
    for (const Expected& one : expected) seen.push_back(one.output);
  }

  // Returns the index of the topic's last expected record that has this value of `may_fall_short`.
  [[nodiscard]] std::ptrdiff_t place_of(const std::string& topic, bool may_fall_short = false) const {
    std::ptrdiff_t place = std::ssize(expected) - 1;
    while (expected.at(place).output.topic != topic || expected.at(place).may_fall_short != may_fall_short) --place;
    return place;
  }

  [[nodiscard]] std::vector<std::int64_t> lost_doubled_wrong() const {
    const Verdict verdict = compare(expected, seen);
    CHECK(verdict.clean() == (verdict.lost + verdict.doubled + verdict.wrong == 0));
    return {verdict.lost, verdict.doubled, verdict.wrong};
  }

  std::vector<Expected> expected;
  std::vector<Output> seen;
};

using Counts = std::vector<std::int64_t>;

}  // namespace

TEST_CASE("The verdict tells a lost, a doubled and a wrong record in every topic") {
  Sample sample;
  REQUIRE(compare(sample.expected, sample.seen).right == std::ssize(sample.seen));
  for (const char* topic : output_topics) {
    CAPTURE(topic);
    const std::vector<Output> faultless = sample.seen;
    const std::ptrdiff_t place = sample.place_of(topic);

    sample.seen.erase(sample.seen.begin() + place);
    CHECK(sample.lost_doubled_wrong() == Counts{1, 0, 0});

    sample.seen = faultless;
    sample.seen.push_back(faultless[place]);
    CHECK(sample.lost_doubled_wrong() == Counts{0, 1, 0});

    sample.seen = faultless;
    std::string& value = sample.seen[place].value;
    value[value.find_last_of("0123456789")] ^= 1;
    CHECK(sample.lost_doubled_wrong() == Counts{0, 0, 1});

    sample.seen = faultless;
    sample.seen[place].key = "another";
    CHECK(sample.lost_doubled_wrong() == Counts{0, 0, 1});
    sample.seen = faultless;
  }
}

TEST_CASE("A record that the model does not have is wrong") {
  Sample sample;
  sample.expected.erase(sample.expected.begin() + sample.place_of("visits"));
  CHECK(sample.lost_doubled_wrong() == Counts{0, 0, 1});
}

TEST_CASE("An added count from before the upgrade may be missing or low, but not high or doubled") {
  Sample sample;
  const auto output = sample.seen.begin() + sample.place_of("added-shops", true);
  const std::size_t number = output->value.rfind(':') + 1;
  const int count = std::stoi(output->value.substr(number));
  REQUIRE(count > 1);

  output->value.replace(number, std::string::npos, std::to_string(count + 1) + "}");
  CHECK(sample.lost_doubled_wrong() == Counts{0, 0, 1});
  output->value.replace(number, std::string::npos, std::to_string(count - 1) + "}");
  CHECK(sample.lost_doubled_wrong() == Counts{0, 0, 0});
  const Output low = std::move(*output);
  sample.seen.erase(output);
  CHECK(sample.lost_doubled_wrong() == Counts{0, 0, 0});
  sample.seen.insert(sample.seen.end(), 2, low);
  CHECK(sample.lost_doubled_wrong() == Counts{0, 1, 0});
}
