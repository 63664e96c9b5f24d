#include <millrace/connectors/http/client.hpp>

#include <algorithm>
#include <array>
#include <system_error>

#include <curl/curl.h>
#include <fmt/format.h>

namespace millrace::detail::http {
namespace {

constexpr std::size_t most_idle = 32;

struct Download {
  std::size_t max_bytes;
  std::string body;
};

// libcurl's write callback. Returning 0 ends the transfer with CURLE_WRITE_ERROR.
std::size_t append_to_body(char* bytes, std::size_t /*one*/, std::size_t count, void* target) {
  auto& download = *static_cast<Download*>(target);
  if (download.body.size() + count > download.max_bytes) return 0;
  download.body.append(bytes, count);
  return count;
}

// libcurl calls this each time that it is about to send the request.
int refuse_second_sending(void* was_sent, char* /*peer*/, char* /*local*/, int /*peer_port*/, int /*local_port*/) {
  return std::exchange(*static_cast<bool*>(was_sent), true) ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

void set_options(CURL* curl, const Endpoint& to, const Request& request) {
  const auto set = [&](CURLoption option, const std::string& value) {
    if (!value.empty()) curl_easy_setopt(curl, option, value.c_str());
  };
  set(CURLOPT_URL, to.url + request.target);
  set(CURLOPT_CAINFO, to.ca_file);
  // Some builds of libcurl would also trust a directory of the system's authorities.
  if (!to.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  set(CURLOPT_SSLCERT, to.certificate_file);
  set(CURLOPT_CUSTOMREQUEST, request.method);
  curl_easy_setopt(curl, CURLOPT_NOBODY, request.method == "HEAD" ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
  set(CURLOPT_POSTFIELDS, request.body);
  if (!to.may_use_proxy) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  // A worker that restarts may come back under the same name at another IP address.
  curl_easy_setopt(curl, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
}

int number_from(CURL* curl, CURLINFO info) {
  long number = 0;
  curl_easy_getinfo(curl, info, &number);
  return static_cast<int>(number);
}

Response perform(CURL* curl, const Endpoint& to, const Request& request, std::chrono::milliseconds timeout) {
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> fields(nullptr, curl_slist_free_all);
  for (const auto& [name, value] : request.fields)
    fields.reset(curl_slist_append(fields.release(), fmt::format("{}: {}", name, value).c_str()));
  Download download{to.max_response_bytes};
  std::array<char, CURL_ERROR_SIZE> error{};
  bool was_sent = false;
  // The reset makes libcurl forget the variables above before they are destroyed. It keeps the connection open.
  const std::unique_ptr<CURL, decltype(&curl_easy_reset)> reset_on_exit(curl, curl_easy_reset);
  set_options(curl, to, request);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, fields.get());
  // To libcurl, zero means no limit.
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, std::max<long>(1, timeout.count()));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &download);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error.data());
  if (!to.may_resend) {
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, refuse_second_sending);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, &was_sent);
  }

  const CURLcode code = curl_easy_perform(curl);
  if (code == CURLE_ABORTED_BY_CALLBACK) throw Unreachable(to.name + " has closed the connection without an answer");
  if (code == CURLE_OPERATION_TIMEDOUT)
    throw Unreachable(fmt::format("{} has not answered within {} ms", to.name, timeout.count()));
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CERTPROBLEM || code == CURLE_SSL_CACERT_BADFILE ||
      code == CURLE_URL_MALFORMAT || code == CURLE_WRITE_ERROR)
    throw Unusable(fmt::format("{} cannot be used: {}", to.name, error.data()));
  if (code != CURLE_OK) {
    // The system says why a connection failed. Only libcurl says whether that connection was to a proxy.
    const int os_error = code == CURLE_COULDNT_CONNECT && !to.may_use_proxy ? number_from(curl, CURLINFO_OS_ERRNO) : 0;
    const std::string cause = os_error != 0 ? std::system_category().message(os_error) : error.data();
    throw Unreachable(fmt::format("{} does not answer: {}", to.name, cause));
  }
  Response response{number_from(curl, CURLINFO_RESPONSE_CODE), {}, std::move(download.body)};
  for (curl_header* each = nullptr; (each = curl_easy_nextheader(curl, CURLH_HEADER, -1, each)) != nullptr;)
    response.fields.emplace_back(each->name, each->value);
  return response;
}

}  // namespace

Response Client::send(const Endpoint& to, const Request& request, std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  auto idle = idle_.extract(to.url);
  Handle handle = idle ? std::move(idle.mapped()) : Handle(curl_easy_init(), curl_easy_cleanup);
  lock.unlock();
  Response response = perform(handle.get(), to, request, timeout);
  lock.lock();
  if (idle_.size() == most_idle) idle_.erase(idle_.begin());
  idle_.emplace(to.url, std::move(handle));
  return response;
}

}  // namespace millrace::detail::http
