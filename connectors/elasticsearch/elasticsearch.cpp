// Each document carries its row's version as an external version. That alone cannot protect a deleted row, because the
// server remembers a delete's version only for `index.gc_deletes`, and forgets it when it restarts.
//
// So the index INDEX_versions has a claim for each row, under the row's id. A claim is never deleted:
//
//   {"format":1,"version":VERSION,"writer":"NAME","time":MILLISECONDS,"application":"ID"}
//
// A writer sends its documents through an alias of its own, with `require_alias`. A write has four steps:
//
//   1. Read the rows' claims, and drop each change that is older than its claim.
//   2. Fence every other writer that these claims name, by removing its alias.
//   3. Replace the claims, on condition that they have not changed since step 1.
//   4. Write or delete the documents.
//
// A writer whose request gets no answer in step 4 is never used again, so the retry fences it as it would any other.
// Therefore, by the time that a row is deleted, each older write of that row has been answered, or names an alias that
// is gone. The external version covers a write that the cluster had accepted before the alias was removed.
//
// Deletes name the index itself, because the server ignores `require_alias` for them and would create an index under
// the alias's name. A late delete does no harm, since a newer document has a higher version.
#include <millrace/connectors/elasticsearch/elasticsearch.hpp>

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/elasticsearch/documents.hpp>
#include <millrace/connectors/elasticsearch/indices.hpp>
#include <millrace/connectors/elasticsearch/listing.hpp>

namespace millrace::detail::elasticsearch {
namespace {

constexpr int claim_format = 1;
// An upper bound on what a row adds to a request, besides its id and its source. An index's name and an application's
// id have up to 255 bytes each.
constexpr std::size_t bytes_around_row = 700;
// How often one call goes on at once, after it has lost a race with another writer or sent too large a request.
constexpr int most_rounds = 4;

struct Row {
  std::string id;
  std::string quoted_id;
  /// Empty for a delete.
  std::string source;
  std::int64_t version = 0;
  Time time = time_before_all;
  std::string_view application;
  /// Whether the row has been written, or a newer version has been claimed.
  bool is_done = false;
};

using Rows = std::vector<Row*>;

// What has gone wrong in one round over the rows.
struct Failures {
  std::size_t refused = 0;
  std::string first_refusal;
  /// The cause of the last failure that a retry may overcome.
  std::string retryable_cause;
  /// Whether the server needs time before that retry.
  bool needs_pause = false;
};

class SearchIndex final : public Destination {
 public:
  SearchIndex(const ElasticsearchOptions& options, const Type& key, const Type& value)
      : cluster_(options),
        documents_(key, value, options.key_delimiter),
        indices_(cluster_, options.index, documents_.mappings()),
        max_request_bytes_(options.max_request_bytes),
        request_bytes_(max_request_bytes_) {
    if (max_request_bytes_ == 0) throw SetupError("the most bytes in a request to Elasticsearch must be above 0");
  }

  // If this throws `Error`, the caller pauses and calls it again, each time after a longer pause.
  void write(std::span<const Change> changes) override {
    std::vector<Row> rows = rows_of(changes);
    try {
      write_rows(rows);
    } catch (const Error&) {
      done_.clear();
      for (const Row& row : rows) {
        if (row.is_done) done_.emplace(row.id, row.version);
      }
      throw;
    }
    done_.clear();
  }

  bool is_empty() override { return indices_.is_empty(indices_.name()) && indices_.is_empty(indices_.versions()); }

  [[nodiscard]] bool can_list() const override { return true; }
  std::vector<ListedRow> list(std::string& cursor) override { return list_rows(cluster_, indices_, cursor); }

  std::vector<ListedRow> preview(std::span<const Change> changes) override {
    std::vector<ListedRow> rows;
    for (const Change& change : changes) {
      rows.push_back({documents_.id_of(change.key)});
      if (change.value != nullptr)
        rows.back().content = Json::parse(documents_.source_of(change.key, change.value)).dump();
    }
    return rows;
  }

  void erase(std::span<const ListedRow> listed) override {
    std::vector<Row> rows;
    for (const ListedRow& row : listed) {
      rows.push_back({.id = row.id, .version = row.version, .time = row.time, .application = row.application});
      append_quoted(row.id, rows.back().quoted_id);
    }
    write_rows(rows);
  }

 private:
  [[nodiscard]] std::vector<Row> rows_of(std::span<const Change> changes) const {
    std::vector<Row> rows;
    rows.reserve(changes.size());
    for (const Change& change : changes) {
      Row& row = rows.emplace_back(Row{.id = documents_.id_of(change.key),
                                       .version = change.version,
                                       .time = change.time,
                                       .application = change.application});
      const auto done = done_.find(row.id);
      row.is_done = done != done_.end() && done->second == row.version;
      append_quoted(row.id, row.quoted_id);
      if (change.value != nullptr && !row.is_done) row.source = documents_.source_of(change.key, change.value);
    }
    return rows;
  }

  [[nodiscard]] static std::size_t bytes_of(const Row& row) {
    return row.quoted_id.size() + row.source.size() + bytes_around_row;
  }

  void write_rows(std::vector<Row>& rows) {
    for (int round = 1;; ++round) {
      failures_ = {};
      for (auto next = rows.begin(); next != rows.end() && !failures_.needs_pause;) {
        Rows part;
        for (std::size_t bytes = 0; next != rows.end(); ++next) {
          if (next->is_done) continue;
          bytes += bytes_of(*next);
          if (bytes > request_bytes_ && !part.empty()) break;
          part.push_back(&*next);
        }
        if (!part.empty()) write_part(part);
        if (failures_.retryable_cause.empty())
          request_bytes_ += std::min(request_bytes_ / 4 + 1, max_request_bytes_ - request_bytes_);
      }
      if (failures_.retryable_cause.empty()) break;
      if (failures_.needs_pause || round == most_rounds)
        throw Error(fmt::format("Elasticsearch, index '{}': {}", indices_.name(), failures_.retryable_cause));
    }
    if (failures_.refused == 0) return;
    throw PermanentFailure(
        fmt::format("Elasticsearch, index '{}': {}{}", indices_.name(), failures_.first_refusal,
                    failures_.refused == 1 ? "" : fmt::format(" (and {} more)", failures_.refused - 1)));
  }

  void write_part(const Rows& rows) {
    // Without this check, a delete would create anew an index that someone has deleted, and rows would go on reaching
    // an index from which the user's alias has been moved.
    if (!writer_.empty() && !indices_.has_writer(writer_)) writer_.clear();
    if (writer_.empty()) writer_ = indices_.add_writer();
    const Rows claimed = claim(rows);
    if (!claimed.empty() && !writer_.empty()) write_documents(claimed);
  }

  void give_up_writer() {
    writer_.clear();
    failures_.retryable_cause = "another worker has removed this worker's alias, or an index has been deleted";
  }

  // Does steps 1 to 3, and returns the rows that this writer may now write.
  Rows claim(const Rows& rows) {
    const std::string path = '/' + http::escaped(indices_.versions());
    std::string ids = R"({"ids":[)";
    for (const Row* row : rows) ids += row->quoted_id + ',';
    const Answer held = cluster_.send("POST", path + "/_mget", close_list(']', ids) + '}');
    const std::span<const Json> claims = results_of(held, "docs", rows);
    Rows wanted;
    std::string body;
    for (std::size_t at = 0; at < claims.size(); ++at) {
      if (claims[at].find("found") == nullptr) {
        const Answer failure{503, claims[at]};
        if (failure.text("error.type") != "index_not_found_exception") fail("read the rows' versions", failure);
        give_up_writer();
        return {};
      }
      if (append_claim(*rows[at], claims[at], body)) wanted.push_back(rows[at]);
    }
    if (wanted.empty()) return {};
    const Answer answer = cluster_.send("POST", path + "/_bulk?filter_path=error,items.*.status,items.*.error", body);
    Rows claimed;
    for (std::size_t at = 0; const Json& item : results_of(answer, "items", wanted)) {
      Row* row = wanted[at++];
      if (has_succeeded(*row, item)) claimed.push_back(row);
    }
    return claimed;
  }

  // Appends the bulk action that replaces the claim `held`. Returns false if the row is older than that claim.
  bool append_claim(Row& row, const Json& held, std::string& body) {
    if (held["found"].as_bool()) {
      if (held["_source.format"].as_integer() != claim_format)
        throw PermanentFailure(fmt::format("a later release of millrace has written index '{}'", indices_.versions()));
      row.is_done = held["_source.version"].as_integer() > row.version;
      if (row.is_done) return false;
      if (const std::string& writer = held["_source.writer"].as_string(); writer != writer_) indices_.fence(writer);
      body += fmt::format(R"({{"index":{{"_id":{},"if_seq_no":{},"if_primary_term":{}}}}})", row.quoted_id,
                          held["_seq_no"].as_integer(), held["_primary_term"].as_integer());
    } else {
      body += fmt::format(R"({{"create":{{"_id":{}}}}})", row.quoted_id);
    }
    body += '\n';
    body += fmt::format(R"({{"format":{},"version":{},"writer":"{}","time":{},"application":)", claim_format,
                        row.version, writer_, millis(row.time));
    append_quoted(row.application, body);
    body += "}\n";
    return true;
  }

  // Does step 4. The server accepts an equal version, so a repeated write succeeds.
  void write_documents(const Rows& rows) {
    const std::string alias = indices_.alias_of(writer_);
    std::string body;
    for (const Row* row : rows) {
      const bool is_delete = row->source.empty();
      body += fmt::format(R"({{"{}":{{"_index":"{}","_id":{},"version":{},"version_type":"external_gte"{}}}}})",
                          is_delete ? "delete" : "index", is_delete ? indices_.concrete() : alias, row->quoted_id,
                          row->version, is_delete ? "" : R"(,"require_alias":true)");
      body += '\n';
      if (!is_delete) body += row->source + '\n';
    }
    // The writer is kept only if the answer shows that the request is over. A proxy's 504, for example, does not.
    std::string writer = std::exchange(writer_, {});
    const Answer answer = cluster_.send_once("POST", "/_bulk?filter_path=error,items.*.status,items.*.error", body);
    if (answer.is_ok() || answer.status == 413 || answer.status == 429) writer_ = std::move(writer);
    for (std::size_t at = 0; const Json& item : results_of(answer, "items", rows)) {
      Row& row = *rows[at++];
      row.is_done = has_succeeded(row, item);
    }
  }

  // Returns the answer's result for each row. Returns none if the request should be repeated in smaller parts.
  std::span<const Json> results_of(const Answer& answer, std::string_view list, const Rows& rows) {
    if (answer.status == 413 && rows.size() == 1) {
      note_refusal(*rows.front(), "413, it is larger than the server accepts");
      return {};
    }
    if (answer.status == 413 || answer.status == 429) {
      std::size_t bytes = 0;
      for (const Row* row : rows) bytes += bytes_of(*row);
      request_bytes_ = std::min(request_bytes_, bytes / 2);
      failures_.retryable_cause = "it refuses a request: " + answer.cause();
      failures_.needs_pause |= answer.status == 429;
      return {};
    }
    if (!answer.is_ok()) fail(fmt::format("write to index '{}'", indices_.name()), answer);
    const Json* results = answer.body.find(list);
    if (results == nullptr || results->size() != rows.size())
      throw Error("the answer of Elasticsearch lacks a result for each document; check its URL");
    return results->elements();
  }

  // Judges one item of a bulk request's answer, and notes why it has failed.
  bool has_succeeded(const Row& row, const Json& item) {
    const Answer answer{static_cast<int>(item[0]["status"].as_integer()), item[0]};
    // Deleting a document that is not there gives 404, but no error.
    if (answer.body.find("error") == nullptr) return true;
    if (answer.text("error.type") == "index_not_found_exception") {
      give_up_writer();
    } else if (answer.status == 400 && answer.text("error.type") != "index_closed_exception") {
      note_refusal(row, answer.cause());
    } else {
      // After a conflict, the next round reads the claim again, and so learns whether a newer version has come.
      failures_.retryable_cause = fmt::format("document {} must wait: {}", excerpt(row.id), answer.cause());
      failures_.needs_pause |= answer.status != 409;
    }
    return false;
  }

  void note_refusal(const Row& row, std::string_view cause) {
    if (failures_.refused++ == 0)
      failures_.first_refusal = fmt::format("it refuses document {}: {}", excerpt(row.id), cause);
  }

  Cluster cluster_;
  Documents documents_;
  Indices indices_;
  std::size_t max_request_bytes_;
  /// The present limit, which is halved when the server refuses a whole request, and grows again with each request that
  /// succeeds.
  std::size_t request_bytes_;
  /// Empty if a new writer must be added.
  std::string writer_;
  Failures failures_;
  /// The versions of the rows that the last call finished before it failed, by id. Its retry leaves these rows out.
  std::map<std::string, std::int64_t> done_;
};

}  // namespace
}  // namespace millrace::detail::elasticsearch

millrace::AnyReadModel millrace::elasticsearch_index(const ElasticsearchOptions& options) {
  return [options](const detail::Type& key, const detail::Type& value) {
    return std::make_shared<detail::elasticsearch::SearchIndex>(options, key, value);
  };
}
