// Publishes the rows of an outbox table in PostgreSQL as events, and marks them as published. docs/outbox.md describes
// the table.
//
// The relay selects the rows that are not marked yet, and not the rows after some position. So it also finds a row
// whose transaction commits late. Each batch is one transaction that holds a lock, so several relays take turns.
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <millrace/avro.hpp>
#include <millrace/connectors/postgres/session.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/io/transaction.hpp>
#include <millrace/erasure.hpp>
#include <millrace/feed.hpp>

#include "event_sealing.hpp"
#include "tool.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;
namespace pg = mr::detail::postgres;

namespace {

constexpr std::size_t batch_rows = 1000;

constexpr const char* table_definition = R"(CREATE TABLE {0} (
  position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  type text NOT NULL,
  version integer NOT NULL DEFAULT 1,
  occurred_at timestamptz NOT NULL DEFAULT now(),
  aggregate_id text NOT NULL,
  data jsonb NOT NULL,
  metadata jsonb,
  published_at timestamptz
);
CREATE INDEX ON {0} (position) WHERE published_at IS NULL;
)";

constexpr const char* unpublished_rows = R"(
SELECT position, aggregate_id::text,
  CASE WHEN isfinite(occurred_at) THEN floor(extract(epoch FROM occurred_at) * 1000)::text END, json_build_object(
  'id', id::text, 'type', type, 'version', version,
  'occurred_at', to_char(occurred_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
  'aggregate_id', aggregate_id::text, 'data', data, 'metadata', jsonb_strip_nulls(metadata::jsonb))
FROM {} WHERE published_at IS NULL ORDER BY position LIMIT {})";

// The Avro schema of an `mr::Event`. The placeholder is for the schema of the event's data.
constexpr const char* event_schema = R"({{"type": "record", "name": "OutboxEvent", "fields": [
  {{"name": "id", "type": "string"}}, {{"name": "type", "type": "string"}}, {{"name": "version", "type": "int"}},
  {{"name": "occurred_at", "type": {{"type": "long", "logicalType": "timestamp-millis"}}}},
  {{"name": "aggregate_id", "type": "string"}}, {{"name": "data", "type": {}}},
  {{"name": "metadata", "default": null, "type": ["null", {{"type": "record", "name": "EventMetadata", "fields": [
    {{"name": "correlation_id", "type": "string", "default": ""}}, {{"name": "causation_id", "type": "string", "default": ""}},
    {{"name": "user_id", "type": "string", "default": ""}}, {{"name": "source", "type": "string", "default": ""}}]}}]}}]}})";

volatile std::sig_atomic_t stopping = 0;

void stop(int signal) {
  stopping = 1;
  std::signal(signal, SIG_DFL);
}

std::string event_schema_for(const std::string& schema_file) {
  std::ostringstream file;
  file << std::ifstream(schema_file).rdbuf();
  const std::string_view text = file.view().substr(file.view().starts_with("\xef\xbb\xbf") ? 3 : 0);
  try {
    std::ignore = mr::avro_with_schema(std::string(text));
    return fmt::format(event_schema, text);
  } catch (const mr::SetupError& error) {
    throw mr::SetupError(fmt::format("--avro-schema {}: {}", schema_file, error.what()));
  }
}

class Relay {
 public:
  Relay(std::string connection, const std::string& table, const mr::FeedOptions& target, mr::Codec<mr::Json> codec)
      : connection_(std::move(connection)), table_(pg::quoted_table(table)), feed_(target), codec_(std::move(codec)) {}

  void seal(EventSealing sealing) { sealing_ = std::move(sealing); }

  void run(mr::Duration interval) {
    for (std::uint64_t failures = 0; stopping == 0;) {
      std::string trouble;
      try {
        if (publish_batch() < batch_rows) std::this_thread::sleep_for(interval);
        failures = 0;
        continue;
      } catch (const pqxx::failure& failure) {
        trouble = "PostgreSQL: " + pg::cause_of(failure);
        const bool is_missing = failure.sqlstate() == "42P01" || failure.sqlstate() == "42703";
        if (pg::is_lasting(failure))
          throw mr::Error(trouble + (is_missing ? "; --print-table shows the table that is needed" : ""));
        session_.reset();
      } catch (const mr::Unavailable& away) {
        trouble = away.what();
      } catch (const mr::detail::TransactionLost& keys_away) {
        trouble = keys_away.what();
      }
      if (mr::detail::log::worth_repeating(++failures)) mr::detail::log::warning("trying again. " + trouble);
      std::this_thread::sleep_for(500ms);
    }
  }

 private:
  std::size_t publish_batch() {
    if (!session_) {
      feed_.prepare(codec_);
      session_.emplace(pg::open_session(connection_));
      mr::detail::log::info("publishing the rows of " + table_);
    }
    pqxx::work work(*session_);
    if (!work.exec("SELECT pg_try_advisory_xact_lock($1::regclass::oid::bigint)", pqxx::params(table_))
             .one_field()
             .as<bool>())
      return 0;
    std::vector<std::int64_t> published;
    std::string refusal;
    for (const auto& row : work.exec(fmt::format(unpublished_rows, table_, batch_rows))) {
      try {
        if (row[1].is_null() || row[2].is_null())
          throw mr::BadRecord("it lacks its aggregate_id or a finite occurred_at");
        const mr::Time time{mr::Duration(mr::Json::parse(row[2].view()).as_integer())};
        feed_.write(row[1].as<std::string>(), sealing_.applied_to(mr::Json::parse(row[3].view())), time, codec_);
      } catch (const mr::detail::SystemFault&) {
        throw;
      } catch (const mr::Unavailable&) {
        throw;
      } catch (const mr::Error& bad) {
        refusal = fmt::format("the row at position {} cannot be published: {}. Fix the row, or set its published_at",
                              row[0].view(), bad.what());
        break;
      }
      published.push_back(row[0].as<std::int64_t>());
    }
    if (!published.empty()) {
      feed_.flush();
      work.exec(fmt::format("UPDATE {} SET published_at = now() WHERE position = ANY($1)", table_),
                pqxx::params(published));
    }
    work.commit();
    if (!refusal.empty()) throw mr::Error(refusal);
    return published.size();
  }

  std::string connection_;
  std::string table_;
  mr::Feed feed_;
  mr::Codec<mr::Json> codec_;
  EventSealing sealing_;
  std::optional<pqxx::connection> session_;
};

void run(CLI::App& app, int argc, char** argv) {
  std::string connection;
  std::string table = "outbox";
  std::string schema_file;
  std::string interval = "100ms";
  std::int32_t partitions = 4;
  mr::FeedOptions target;
  EventSealing sealing;
  mr::KeyringOptions keys;

  app.add_option("--postgres", connection,
                 "A libpq connection string; variables such as PGHOST and PGPASSFILE apply too");
  app.add_option("--table", table, "The outbox table, as [SCHEMA.]NAME");
  const auto* print = app.add_flag("--print-table", "Print the SQL that creates the table, and exit");
  app.add_option("--poll-interval", interval, "How long to wait when no rows are left, such as 500ms");
  app.add_option("--brokers", target.brokers, "The Kafka cluster");
  app.add_option("--topic", target.topic, "The topic for the events");
  const auto* create = app.add_flag("--create-topics", "Create the topic if it is missing");
  app.add_option("--partitions", partitions, "The number of partitions, if the topic is created")
      ->check(CLI::PositiveNumber);
  app.add_option("-X,--kafka", target.kafka, "A librdkafka setting, KEY=VALUE")->default_str("");
  app.add_option("--kafka-file", target.kafka_files, "A librdkafka setting whose value is in a file, KEY=FILE")
      ->default_str("");
  app.add_option("--avro-schema", schema_file, "Write Avro, with this schema for the data; otherwise JSON")
      ->check(CLI::ExistingFile);
  const auto* print_schema =
      app.add_flag("--print-schema", "Print the events' whole Avro schema, and exit")->needs("--avro-schema");
  app.add_option("--schema-registry", target.registry.url, "The URL of the schema registry");
  app.add_option("--schema-registry-user", target.registry.user, "The user name for basic authentication");
  app.add_option("--schema-registry-password-file", target.registry.password_file,
                 "A file with the password for basic authentication");
  app.add_option("--schema-registry-token-file", target.registry.token_file, "A file with a bearer token");
  app.add_option("--schema-registry-ca-file", target.registry.ca_file,
                 "A PEM file with the certificate authorities to trust");
  app.add_option("--schema-registry-certificate-file", target.registry.certificate_file,
                 "A PEM file with the client's certificate and key");
  app.add_flag("--no-register-schemas", target.registry.no_register,
               "Do not register the schema. It must already be in the registry");
  app.add_option("--seal", sealing.required, "Seal this field, such as data.email, which every row must have")
      ->default_str("");
  app.add_option("--seal-if-present", sealing.optional, "Seal this field in the rows that have it")->default_str("");
  app.add_option("--subject-field", sealing.subject_field, "The field that says whose the sealed values are");
  app.add_option("--master-key-file", keys.master_key_file, "A file with the key that encrypts the subjects' keys");
  app.add_option("--key-topic", keys.key_topic, "The compacted topic with the subjects' keys");
  app.parse(argc, argv);
  if (!print->empty()) return fmt::print(table_definition, pg::quoted_table(table));
  if (!print_schema->empty()) return fmt::print("{}\n", mr::Json::parse(event_schema_for(schema_file)).dump());
  if (target.brokers.empty() || target.topic.empty()) throw mr::SetupError("--brokers and --topic are required");
  if (schema_file.empty() != target.registry.url.empty())
    throw mr::SetupError("for Avro, give both --avro-schema and --schema-registry");
  if (sealing.is_wanted() == keys.master_key_file.empty())
    throw mr::SetupError("to seal fields, give --master-key-file, and --seal or --seal-if-present");
  sealing.check();
  if (!create->empty()) target.create_with_partitions = partitions;

  const mr::Duration pause = mr::parse_duration(interval);
  Relay relay(connection, table, target,
              schema_file.empty() ? mr::json<mr::Json>() : mr::avro_with_schema(event_schema_for(schema_file)));
  if (sealing.is_wanted()) {
    keys.brokers = target.brokers;
    keys.kafka = target.kafka;
    keys.kafka_files = target.kafka_files;
    if (!create->empty()) keys.create_like = target.topic;
    sealing.keys = mr::connect_keyring(keys);
    relay.seal(sealing);
  }
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, stop);
  relay.run(pause);
}

}  // namespace

int main(int argc, char** argv) {
  return tool_main("outbox_relay", "Publishes an outbox table's rows to a topic, in order for each aggregate",
                   [&](CLI::App& app) { run(app, argc, argv); });
}
