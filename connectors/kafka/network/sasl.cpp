#include <millrace/connectors/kafka/network/sasl.hpp>

#include <algorithm>
#include <charconv>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/kafka/network/connection_error.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {
namespace {

// Kafka stores no credentials with fewer iterations, and librdkafka refuses more.
constexpr int least_scram_iterations = 4096;
constexpr int most_scram_iterations = 1'000'000;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* writable(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

void check_openssl(bool succeeded) {
  if (!succeeded) throw AuthenticationError("OpenSSL cannot compute what SCRAM needs");
}

std::string to_base64(std::string_view bytes) {
  std::string text;
  append_base64(bytes, text);
  return text;
}

// PLAIN (RFC 4616) and OAUTHBEARER (RFC 7628) each send one message. A broker that refuses a token first sends a
// challenge, and gives its reason once the client has acknowledged that.
class SingleMessage final : public SaslExchange {
 public:
  explicit SingleMessage(std::string message) : message_(std::move(message)) {}

  std::optional<std::string> respond(std::string_view challenge) override {
    if (message_) return std::exchange(message_, std::nullopt);
    if (challenge.empty()) return std::nullopt;
    if (std::exchange(acknowledged_, true)) throw AuthenticationError("the broker keeps refusing the credentials");
    return "\x01";
  }

 private:
  std::optional<std::string> message_;
  bool acknowledged_ = false;
};

class Scram final : public SaslExchange {
 public:
  Scram(const SaslSettings& settings, std::string nonce)
      : digest_(settings.mechanism == "SCRAM-SHA-256" ? EVP_sha256() : EVP_sha512()),
        password_(settings.password),
        nonce_(std::move(nonce)),
        first_message_(fmt::format(
            "n={},r={}", boost::replace_all_copy(boost::replace_all_copy(settings.username, "=", "=3D"), ",", "=2C"),
            nonce_)) {}

  std::optional<std::string> respond(std::string_view challenge) override {
    if (!std::exchange(has_begun_, true)) return "n,," + first_message_;
    if (server_signature_.empty()) return prove(challenge);
    if (attribute(challenge, 'v') != server_signature_)
      throw AuthenticationError("the broker has not proved that it knows the SCRAM password");
    return std::nullopt;
  }

 private:
  // A message is a list of attributes, such as `r=NONCE,i=4096`.
  static std::string attribute(std::string_view message, char name) {
    const std::string list = fmt::format(",{},", message);
    const std::size_t found = list.find(fmt::format(",{}=", name));
    if (found == std::string::npos) throw AuthenticationError("the broker's SCRAM message is incomplete");
    return list.substr(found + 3, list.find(',', found + 3) - found - 3);
  }

  std::string prove(std::string_view challenge) {
    const std::string nonce = attribute(challenge, 'r');
    if (!nonce.starts_with(nonce_)) throw AuthenticationError("the broker's SCRAM nonce does not extend the client's");
    const std::string salted_password = salt_password(challenge);
    const std::string reply = "c=biws,r=" + nonce;
    const std::string transcript = fmt::format("{},{},{}", first_message_, challenge, reply);
    std::string proof = hmac(salted_password, "Client Key");
    const std::string signature = hmac(hash(proof), transcript);
    for (std::size_t at = 0; at < proof.size(); ++at) proof[at] = static_cast<char>(proof[at] ^ signature[at]);
    server_signature_ = to_base64(hmac(hmac(salted_password, "Server Key"), transcript));
    return reply + ",p=" + to_base64(proof);
  }

  [[nodiscard]] std::string salt_password(std::string_view challenge) const {
    const std::string count = attribute(challenge, 'i');
    int iterations = 0;
    std::from_chars(count.data(), count.data() + count.size(), iterations);
    if (iterations < least_scram_iterations || iterations > most_scram_iterations)
      throw AuthenticationError("the broker asks for too few or too many SCRAM iterations");
    std::string salt;
    try {
      read_base64(attribute(challenge, 's'), salt);
    } catch (const BadRecord&) {
      throw AuthenticationError("the broker's SCRAM salt is not base64");
    }
    std::string salted = empty_digest();
    check_openssl(PKCS5_PBKDF2_HMAC(password_.data(), static_cast<int>(password_.size()), bytes_of(salt),
                                    static_cast<int>(salt.size()), iterations, digest_, static_cast<int>(salted.size()),
                                    writable(salted)) == 1);
    return salted;
  }

  [[nodiscard]] std::string hmac(const std::string& key, std::string_view text) const {
    std::string result = empty_digest();
    check_openssl(HMAC(digest_, key.data(), static_cast<int>(key.size()), bytes_of(text), text.size(), writable(result),
                       nullptr) != nullptr);
    return result;
  }

  [[nodiscard]] std::string hash(std::string_view text) const {
    std::string result = empty_digest();
    check_openssl(EVP_Digest(text.data(), text.size(), writable(result), nullptr, digest_, nullptr) == 1);
    return result;
  }

  [[nodiscard]] std::string empty_digest() const { return std::string(EVP_MD_size(digest_), '\0'); }

  const EVP_MD* digest_;
  std::string password_;
  std::string nonce_;
  std::string first_message_;
  bool has_begun_ = false;
  std::string server_signature_;
};

std::string random_nonce() {
  std::string nonce(24, '\0');
  check_openssl(RAND_bytes(writable(nonce), static_cast<int>(nonce.size())) == 1);
  return hex(nonce);
}

}  // namespace

std::unique_ptr<SaslExchange> begin_scram(const SaslSettings& settings, std::string nonce) {
  return std::make_unique<Scram>(settings, std::move(nonce));
}

std::unique_ptr<SaslExchange> SaslCredentials::begin_exchange() {
  if (mechanism().starts_with("SCRAM")) return begin_scram(settings_, random_nonce());
  if (mechanism() == "PLAIN")
    return std::make_unique<SingleMessage>('\0' + settings_.username + '\0' + settings_.password);
  const OAuthToken token = current_token();
  std::string message = "n,,\1auth=Bearer " + token.value + '\1';
  for (const auto& [name, value] : token.extensions) message += fmt::format("{}={}\1", name, value);
  if (std::ranges::count(message, '\1') != std::ssize(token.extensions) + 2 || token.extensions.contains("auth"))
    throw AuthenticationError("the OAUTHBEARER token has a control character, or an extension named 'auth'");
  return std::make_unique<SingleMessage>(message + '\1');
}

// If the program cannot give a new token, the old one serves until it expires.
OAuthToken SaslCredentials::current_token() {
  const std::scoped_lock lock(mutex_);
  const Time now = SystemClock().now();
  if (now < renew_token_at_) return token_;
  try {
    token_ = settings_.oauth_token();
    renew_token_at_ = now + (std::max(token_.expires, now) - now) / 5 * 4;
  } catch (const std::exception& error) {
    if (token_.expires <= now)
      throw AuthenticationError(fmt::format("there is no OAUTHBEARER token: {}", error.what()));
  }
  return token_;
}

}  // namespace millrace::detail::kafka
