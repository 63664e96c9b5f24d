// Times a replay of the same orders as JSON and as Avro. docs/benchmark-method.md has the method.

#include <fstream>

#include <fmt/format.h>

#include "command_line.hpp"
#include "file_replay.hpp"
#include "measurements.hpp"

namespace compare {
namespace {

constexpr std::string_view order_schema = R"({"type": "record", "name": "Order", "fields": [
  {"name": "id", "type": "string"}, {"name": "type", "type": "string"}, {"name": "version", "type": "int"},
  {"name": "occurred_at", "type": {"type": "long", "logicalType": "timestamp-millis"}}, {"name": "aggregate_id", "type": "string"},
  {"name": "data", "type": {"type": "record", "name": "Data", "fields": [
    {"name": "customer_id", "type": "string"}, {"name": "total_cents", "type": "long"}, {"name": "currency", "type": "string"}]}},
  {"name": "metadata", "type": ["null", {"type": "record", "name": "Metadata", "fields": [{"name": "correlation_id", "type": "string"}]}]}]})";
constexpr std::string_view marker = "0123456789abcdef";

// Encodes a number as an Avro `long`. No number in these files is negative.
std::string number(std::uint64_t value) {
  std::string bytes;
  for (value *= 2; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes += static_cast<char>(value);
}

std::string text(std::string_view bytes) { return number(bytes.size()).append(bytes); }

// Returns the text of one field of an order that `format_order` has written.
std::string member(std::string_view json, std::string_view name) {
  json.remove_prefix(json.find(fmt::format("\"{}\":", name)) + name.size() + 3);
  if (json.front() == '"') json.remove_prefix(1);
  return std::string(json.substr(0, json.find_first_of("\",")));
}

class OrderFile {
 public:
  explicit OrderFile(const std::filesystem::path& path) : file_(path) {
    file_.exceptions(std::ios::failbit | std::ios::badbit);
    file_ << "Obj\x01" << number(1) << text("avro.schema") << text(order_schema) << number(0) << marker;
  }

  void add(const std::string& json, Time time) {
    const auto string = [&](std::string_view name) { return text(member(json, name)); };
    block_ += string("id") + string("type") + number(1) + number(time.time_since_epoch().count()) +
              string("aggregate_id") + string("customer_id") + number(std::stoull(member(json, "total_cents"))) +
              string("currency") + number(1) + string("correlation_id");
    if (++records_ == 500) flush();
  }

  void flush() {
    file_ << number(records_) << text(block_) << marker << std::flush;
    block_.clear();
    records_ = 0;
  }

 private:
  std::ofstream file_;
  std::string block_;
  std::uint64_t records_ = 0;
};

void run(CommandLine& command_line) {
  Shape shape;
  int runs = 9;
  std::filesystem::path directory;
  bool check_only = false;
  command_line.add_option("--events", &shape.events, "Orders in each file").in_range(1'000, 100'000'000);
  command_line.add_runs(runs);
  command_line.add_modes(check_only);
  command_line.add_option("--directory", &directory).hidden();
  command_line.parse();
  if (check_only) {
    shape.events = 50'000;
    runs = 1;
  }

  OrderFile file(directory / "orders.avro");
  const Results expected =
      write_orders(shape, directory / "orders.jsonl",
                   [&](const std::string&, const std::string& json, Time time) { file.add(json, time); });
  file.flush();
  Series json;
  Series avro;
  for (int run = 0; run < runs; ++run) {
    json.push_back(seconds_to_replay(directory / "orders.jsonl", {}, expected));
    avro.push_back(seconds_to_replay(directory / "orders.avro", {"--avro"}, expected));
  }
  fmt::print(stderr, "Replays of JSON and Avro equal the model\n");
  if (check_only) return;
  fmt::print("JSON: {} s\nAvro: {} s\nratio: {}\n", median_and_range(json, 2), median_and_range(avro, 2),
             median_and_range(ratios(json, avro), 2));
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) {
  return compare::driver_main({.usage = "./run bench avro",
                               .about = "Times a replay of the same orders as JSON and as Avro.",
                               .run = compare::run},
                              argc, argv);
}
