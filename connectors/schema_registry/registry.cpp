#include <millrace/connectors/schema_registry/registry.hpp>

#include <algorithm>
#include <fstream>
#include <ranges>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

constexpr std::chrono::seconds request_timeout{5};
constexpr std::size_t most_references = 200;
constexpr std::int64_t no_such_subject = 40401;
constexpr std::int64_t no_such_version = 40402;
constexpr std::int64_t no_such_schema = 40403;

std::string secret_in(const std::string& path) {
  std::string secret;
  if (!std::getline(std::ifstream(path), secret) || trimmed(secret).empty())
    throw SetupError(fmt::format("the registry's secret cannot be read from {}", path));
  return secret.ends_with('\r') ? secret.substr(0, secret.size() - 1) : secret;
}

// The secret is read again for each request, so that it can be rotated.
http::Fields fields_for(const RegistryOptions& options) {
  http::Fields fields{{"Content-Type", "application/vnd.schemaregistry.v1+json"}};
  if (!options.token_file.empty()) fields.emplace_back("Authorization", "Bearer " + secret_in(options.token_file));
  if (!options.user.empty())
    append_base64(options.user + ':' + secret_in(options.password_file),
                  fields.emplace_back("Authorization", "Basic ").second);
  return fields;
}

std::string subject_path(const std::string& subject) { return "/subjects/" + http::escaped(subject); }

std::string text_at(const Json& object, std::string_view name, std::string_view otherwise = "") {
  const Json* found = object.is_object() ? object.find(name) : nullptr;
  return found != nullptr ? found->text() : std::string(otherwise);
}

// A 404 whose body does not have the form of a registry's errors.
class ForeignNotFound : public RegistryAway {
 public:
  using RegistryAway::RegistryAway;
};

}  // namespace

Registry::Registry(RegistryOptions options) : options_(std::move(options)) {
  for (const auto part : std::views::split(options_.url, ',')) {
    std::string& url = urls_.emplace_back(trimmed({part.begin(), part.end()}));
    if (url.find('@') != std::string::npos)
      throw SetupError(
          "the registry's URL may hold no login; use --schema-registry-user and --schema-registry-password-file");
    if (!url.starts_with("http://") && !url.starts_with("https://"))
      throw SetupError(fmt::format("the registry's URL, {}, must start with http:// or https://", excerpt(url)));
    while (url.ends_with('/')) url.pop_back();
  }
  if (options_.user.empty() != options_.password_file.empty() ||
      (!options_.user.empty() && !options_.token_file.empty()))
    throw SetupError("give the registry either a user and a password file, or a token file");
  for (const std::string& path : {options_.password_file, options_.token_file}) {
    if (!path.empty()) secret_in(path);
  }
}

http::Response Registry::send(const std::string& url, const std::string& path, const Json& posted) try {
  const http::Endpoint endpoint{.name = "the schema registry at " + url,
                                .url = url,
                                .may_use_proxy = true,
                                .ca_file = options_.ca_file,
                                .certificate_file = options_.certificate_file,
                                .max_response_bytes = max_record_bytes};
  const http::Request message{posted.is_null() ? "GET" : "POST", path, fields_for(options_),
                              posted.is_null() ? "" : posted.dump()};
  return client_.send(endpoint, message, request_timeout);
} catch (const http::Unusable&) {
  throw;
} catch (const http::Unreachable& error) {
  throw RegistryAway(error.what());
}

Registry::Answer Registry::request_from(const std::string& url, const std::string& path, const Json& posted) {
  const http::Response response = send(url, path, posted);
  Answer answer{response.status};
  if (answer.status == 408 || answer.status == 429 || answer.status >= 500)
    throw RegistryAway(fmt::format("the schema registry at {} answers {}", url, answer.status));
  try {
    answer.body = Json::parse(response.body);
    if (answer.status != 200) answer.code = Json::parse(text_at(answer.body, "error_code", "0")).as_integer();
  } catch (const BadRecord&) {
    if (answer.status == 200)
      throw SystemFault(fmt::format("{} is no schema registry: it answers {}", url, excerpt(response.body)));
  }
  // A proxy may send such a 404 while the registry behind it is down.
  const bool is_foreign = answer.status == 404 && text_at(answer.body, "error_code").empty();
  if (is_foreign && has_answered_)
    throw ForeignNotFound(fmt::format("{} answers 404, and not as a registry does", url));
  has_answered_ = has_answered_ || !is_foreign;
  return answer;
}

Registry::Answer Registry::request(const std::string& path, const Json& posted) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t left = urls_.size();; current_ = (current_ + 1) % urls_.size()) {
    try {
      return request_from(urls_[current_], path, posted);
    } catch (const RegistryAway&) {
      if (--left == 0) throw;
    }
  }
}

// Returns nothing if the registry lacks the route. Each kind of registry reports a missing route in its own way, and a
// wrong URL or a proxy whose registry is down looks the same. So this first checks a route that all registries have,
// and then tries again, before it concludes that the route is missing.
std::optional<Registry::Answer> Registry::request_if_served(const std::string& path, const Json& posted) {
  const auto attempt = [&]() -> std::optional<Answer> {
    try {
      Answer answer = request(path, posted);
      if (answer.is_unknown_route()) return std::nullopt;
      return answer;
    } catch (const ForeignNotFound&) {
      return std::nullopt;
    }
  };
  if (std::optional<Answer> answer = attempt()) return answer;
  if (const Answer usual = request("/schemas/ids/1"); usual.is_unknown_route()) refuse("give any schema", usual);
  return attempt();
}

// Looks the schema up as it is, and then in its normal form. A schema that was registered in another notation, such as
// the text of a .proto file, is found only in its normal form. A schema that was registered without normalizing may be
// found only as it is.
Registry::Answer Registry::look_up(const std::string& subject, const Json& described) {
  Answer answer = request(subject_path(subject), described);
  if (answer.code != no_such_schema) return answer;
  Answer normalized = request(subject_path(subject) + "?normalize=true", described);
  if (normalized.status == 200) return normalized;
  return answer;
}

void Registry::refuse(const std::string& doing, const Answer& answer) const {
  const bool denied = answer.status == 401 || answer.status == 403;
  const char* advice = answer.is_unknown_route() ? "; check the path in its URL" : "";
  throw SystemFault(fmt::format("the schema registry at {} refuses to {}: {} {}{}", options_.url, doing, answer.status,
                                text_at(answer.body, "message").substr(0, 2000),
                                denied ? "; check its login" : advice));
}

// If one name refers to several versions, the first version found is used, as in Confluent's Java serializers.
void Registry::add_references(const Json& found, std::vector<Visit>& seen, std::vector<Schema>& all) {
  const Json* references = found.find("references");
  if (references == nullptr) return;
  for (const Json& reference : references->elements()) {
    const std::string path = fmt::format("{}/versions/{}?deleted=true", subject_path(reference["subject"].text()),
                                         reference["version"].as_integer());
    const std::string name = text_at(reference, "name", path);
    if (std::ranges::any_of(seen, [&](const Visit& visit) { return visit.name == name || visit.path == path; }))
      continue;
    if (seen.size() == most_references)
      throw BadRecord(fmt::format("its schema refers to over {} others", most_references));
    seen.push_back({name, path});
    const Answer answer = request(path);
    if (answer.code == no_such_subject || answer.code == no_such_version)
      throw BadRecord(fmt::format("its schema refers to subject {}, which the registry lacks",
                                  excerpt(reference["subject"].text())));
    if (answer.status != 200)
      refuse(fmt::format("give the referenced subject '{}'", reference["subject"].text()), answer);
    add_references(answer.body, seen, all);
    all.push_back({text_at(answer.body, "schemaType", "AVRO"), text_at(answer.body, "schema"), {}, name});
  }
}

Schema Registry::with_references(const Json& found, bool serialized) {
  if (text_at(found, "schema").empty())
    throw SystemFault(options_.url + " is no schema registry: its answer has no schema");
  Schema schema{text_at(found, "schemaType", "AVRO"), text_at(found, "schema")};
  std::vector<Visit> seen;
  if (!serialized && schema.type == "AVRO") add_references(found, seen, schema.references);
  return schema;
}

std::optional<Schema> Registry::fetch(std::string_view id, bool serialized) {
  const std::string digits = hex(id);
  const std::string path = id.size() == 4
                               ? fmt::format("/schemas/ids/{}", std::stoul(digits, nullptr, 16))
                               : fmt::format("/schemas/guids/{}-{}-{}-{}-{}", digits.substr(0, 8), digits.substr(8, 4),
                                             digits.substr(12, 4), digits.substr(16, 4), digits.substr(20));
  const std::string query = path + (serialized ? "?format=serialized" : "");
  const std::optional<Answer> answer = id.size() == 4 ? request(query) : request_if_served(query);
  if (!answer) throw BadRecord("its header names a schema by a GUID, and the registry cannot look those up");
  if (answer->code == no_such_schema) return std::nullopt;
  if (answer->status != 200) refuse("give " + path, *answer);
  return with_references(answer->body, serialized);
}

std::optional<Schema> Registry::latest(const std::string& subject) {
  const Answer answer = request(subject_path(subject) + "/versions/latest");
  if (answer.code == no_such_subject || answer.code == no_such_version) return std::nullopt;
  if (answer.status != 200) refuse(fmt::format("give subject '{}'", subject), answer);
  return with_references(answer.body, false);
}

// Returns the schema as the body of a request. Returns nothing if one of its references is not registered.
std::optional<Json> Registry::describe(const Schema& schema, bool registers) {
  Json references = Json::array();
  for (const Schema& reference : schema.references) {
    if (registers) std::ignore = identify(reference.name, reference);
    const std::optional<Json> described = describe(reference, false);
    if (!described) return std::nullopt;
    const Answer found = look_up(reference.name, *described);
    if (found.code == no_such_subject || found.code == no_such_schema) return std::nullopt;
    if (found.status != 200) refuse(fmt::format("look up subject '{}'", reference.name), found);
    references.push_back(
        Json::object({{"name", reference.name}, {"subject", reference.name}, {"version", found.body["version"]}}));
  }
  return Json::object({{"schemaType", schema.type}, {"schema", schema.text}, {"references", references}});
}

// The schema is looked up first, so that a program whose schema is already registered needs no permission to register.
std::int32_t Registry::identify(const std::string& subject, const Schema& schema) {
  const std::optional<Json> described = describe(schema, !options_.no_register);
  Answer answer = described ? look_up(subject, *described) : Answer{404, no_such_schema};
  if (answer.code == no_such_subject || answer.code == no_such_schema) {
    if (options_.no_register || !described) {
      throw SystemFault(
          fmt::format("subject '{}' lacks this program's schema, or one that it refers to. Register what the "
                      "schemas command prints, or run without --no-register-schemas",
                      subject));
    }
    answer = request(subject_path(subject) + "/versions", *described);
  }
  if (answer.status != 200) refuse(fmt::format("take this program's schema for subject '{}'", subject), answer);
  return static_cast<std::int32_t>(answer.body["id"].as_integer());
}

std::vector<std::string> Registry::objections(const std::string& subject, const Schema& schema) {
  const std::optional<Json> described = describe(schema, false);
  if (described && look_up(subject, *described).status == 200) return {};
  if (options_.no_register) return {"it is not registered, and --no-register-schemas keeps it from being"};
  if (!described) {
    if (!latest(subject)) return {};
    return {"a schema that it refers to is not yet registered, so the registry cannot judge it"};
  }
  const std::string versions = "/compatibility" + subject_path(subject) + "/versions";
  const std::optional<Answer> by_all = request_if_served(versions + "?verbose=true", *described);
  const Answer answer = by_all ? *by_all : request(versions + "/latest?verbose=true", *described);
  if (answer.code == no_such_subject || answer.code == no_such_version) return {};
  if (answer.status != 200) refuse(fmt::format("judge a schema for subject '{}'", subject), answer);
  if (text_at(answer.body, "is_compatible") == "true") return {};
  std::vector<std::string> faults;
  if (const Json* messages = answer.body.find("messages"))
    std::ranges::transform(messages->elements(), std::back_inserter(faults), &Json::text);
  if (faults.empty()) faults.emplace_back("the registry finds it incompatible");
  return faults;
}

}  // namespace millrace::detail
