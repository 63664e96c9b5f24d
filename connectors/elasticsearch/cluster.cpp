#include <millrace/connectors/elasticsearch/cluster.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>

namespace millrace::detail::elasticsearch {
namespace {

// The server waits for up to a minute for a shard, and then says why it cannot write.
constexpr std::chrono::seconds request_timeout{70};
constexpr std::size_t longest_reason = 1000;

// The messages leave the URL out, because it may hold a password.
http::Endpoint endpoint_of(std::string url, const ElasticsearchOptions& options) {
  if (url.find_first_of("@?#") != std::string::npos)
    throw SetupError("a URL of Elasticsearch may hold no login or query; give the user and the password as options");
  while (url.ends_with('/')) url.pop_back();
  const bool has_tls = url.starts_with("https://");
  if (!has_tls && !url.starts_with("http://"))
    throw SetupError("a host of Elasticsearch must be a URL that starts with http:// or https://");
  if (!has_tls && !(options.ca_file.empty() && options.certificate_file.empty()))
    throw SetupError("Elasticsearch is given a file for TLS, so its URLs must start with https://");
  return {.name = "Elasticsearch at " + url,
          .url = url,
          .may_use_proxy = true,
          .ca_file = options.ca_file,
          .certificate_file = options.certificate_file};
}

std::string authorization_of(const ElasticsearchOptions& options) {
  if (options.user.empty() != options.password.empty() || (!options.user.empty() && !options.api_key.empty()))
    throw SetupError("give Elasticsearch either a user and a password, or an API key");
  if (!options.user.empty()) {
    std::string field = "Basic ";
    append_base64(options.user + ':' + options.password, field);
    return field;
  }
  if (options.api_key.empty()) return {};
  const std::string_view key = trimmed(options.api_key);
  if (key.empty() || std::ranges::any_of(key, [](char letter) { return letter <= ' ' || letter == ':'; }))
    throw SetupError("the API key of Elasticsearch must be in its 'encoded' form, which is base64");
  return fmt::format("ApiKey {}", key);
}

}  // namespace

std::string Answer::text(std::string_view path) const {
  const Json* found = body.is_object() ? body.find(path) : nullptr;
  return found != nullptr ? found->text() : std::string();
}

std::string Answer::cause() const {
  // The server's own words might repeat a part of the login.
  if (status == 401) return "401, check the user and the password, or the API key";
  // A document's values may be personal. The server quotes them after these words, and again in the inner reason.
  std::string reason = text("error.reason");
  const std::size_t value_at = std::min(reason.find(" Preview of field's value"), reason.find(" The prefix of the"));
  const bool hides_inner = value_at != std::string::npos || text("error.type").ends_with("_parsing_exception");
  reason = reason.substr(0, value_at);
  std::string words;
  for (const std::string& part :
       {text("error.type"), reason, text(hides_inner ? "error.caused_by.type" : "error.caused_by.reason")}) {
    if (!part.empty()) words += (words.empty() ? " " : ": ") + part;
  }
  std::ranges::replace_if(words, [](unsigned char byte) { return byte < ' '; }, ' ');
  return std::to_string(status) + as_utf8(words.substr(0, longest_reason));
}

Cluster::Cluster(const ElasticsearchOptions& options) : authorization_(authorization_of(options)) {
  if (options.hosts.empty()) throw SetupError("a read model in Elasticsearch needs .hosts");
  for (const std::string& url : options.hosts) hosts_.push_back(endpoint_of(url, options));
}

http::Request Cluster::request_of(std::string method, std::string target, std::string body) const {
  http::Request request{std::move(method), std::move(target), {}, std::move(body)};
  if (!authorization_.empty()) request.fields.emplace_back("Authorization", authorization_);
  if (!request.body.empty())
    request.fields.emplace_back("Content-Type",
                                request.body.ends_with('\n') ? "application/x-ndjson" : "application/json");
  return request;
}

Answer Cluster::exchange(const http::Request& request, bool may_resend) {
  http::Endpoint host = hosts_[current_];
  host.may_resend = may_resend;
  // The next request goes to the next host, unless this one answers well.
  const std::size_t used = std::exchange(current_, (current_ + 1) % hosts_.size());
  const http::Response response = client_.send(host, request, request_timeout);
  Answer answer{response.status};
  try {
    answer.body = Json::parse(response.body);
  } catch (const BadRecord&) {
    // A proxy's error page is not JSON, and neither is the server's own 413.
    if (answer.is_ok()) throw Error(fmt::format("{} does not answer with JSON; check its URL", host.name));
  }
  if (answer.status < 500) current_ = used;
  return answer;
}

Answer Cluster::send(std::string method, std::string target, std::string body) {
  const http::Request request = request_of(std::move(method), std::move(target), std::move(body));
  for (std::size_t left = hosts_.size();;) {
    try {
      return exchange(request, true);
    } catch (const http::Unreachable&) {
      if (--left == 0) throw;
    }
  }
}

Answer Cluster::send_once(std::string method, std::string target, std::string body) {
  return exchange(request_of(std::move(method), std::move(target), std::move(body)), false);
}

void fail(std::string_view doing, const Answer& answer) {
  const std::string message = fmt::format("Elasticsearch refuses to {}: {}", doing, answer.cause());
  if (answer.status == 400) throw PermanentFailure(message);
  throw Error(message);
}

}  // namespace millrace::detail::elasticsearch
