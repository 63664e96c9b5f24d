#include <millrace/connectors/kafka/network/tls.hpp>

#include <filesystem>

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pkcs12.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <millrace/connectors/kafka/client/handles.hpp>
#include <millrace/connectors/kafka/network/connection_error.hpp>

namespace millrace::detail::kafka {
namespace {

using Source = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;
using PrivateKey = Owned<EVP_PKEY, EVP_PKEY_free>;

void free_chain(STACK_OF(X509) * chain) { sk_X509_pop_free(chain, X509_free); }

void require_loaded(bool succeeded, const char* setting) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  if (!succeeded) throw SetupError(fmt::format("-X {} cannot be used: {}", setting, reason ? reason : "it is invalid"));
}

Source from_text(const std::string& text) {
  return Source(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}
Source from_file(const std::string& path) { return Source(BIO_new_file(path.c_str(), "rb")); }

std::vector<Certificate> read_certificates(const Source& source, const char* setting) {
  std::vector<Certificate> certificates;
  while (Certificate next{source ? PEM_read_bio_X509(source.get(), nullptr, nullptr, nullptr) : nullptr})
    certificates.push_back(std::move(next));
  require_loaded(!certificates.empty(), setting);
  return certificates;
}

// The system's authorities are trusted only if the user names none.
void load_authorities(SSL_CTX* context, const TlsSettings& settings) {
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  if (!settings.ca_pem.empty()) {
    for (const Certificate& authority : read_certificates(from_text(settings.ca_pem), "ssl.ca.pem"))
      require_loaded(X509_STORE_add_cert(store, authority.get()) == 1, "ssl.ca.pem");
  }
  if (const char* path = settings.ca_location.c_str(); *path != 0) {
    const bool is_folder = std::filesystem::is_directory(path);
    require_loaded(SSL_CTX_load_verify_locations(context, is_folder ? nullptr : path, is_folder ? path : nullptr) == 1,
                   "ssl.ca.location");
  } else if (settings.ca_pem.empty()) {
    SSL_CTX_set_default_verify_paths(context);
  }
  if (const char* path = settings.crl_location.c_str(); *path != 0) {
    require_loaded(SSL_CTX_load_verify_locations(context, path, nullptr) == 1, "ssl.crl.location");
    X509_STORE_set_flags(store, X509_V_FLAG_CRL_CHECK);
  }
}

void use_certificate(SSL_CTX* context, const Source& source, const char* setting) {
  const std::vector<Certificate> chain = read_certificates(source, setting);
  require_loaded(SSL_CTX_use_certificate(context, chain.front().get()) == 1, setting);
  SSL_CTX_clear_chain_certs(context);
  for (const Certificate& issuer : std::span(chain).subspan(1))
    require_loaded(SSL_CTX_add1_chain_cert(context, issuer.get()) == 1, setting);
}

void use_key(SSL_CTX* context, const Source& source, std::string password, const char* setting) {
  const PrivateKey key(source ? PEM_read_bio_PrivateKey(source.get(), nullptr, nullptr, password.data()) : nullptr);
  require_loaded(key && SSL_CTX_use_PrivateKey(context, key.get()) == 1, setting);
}

void use_keystore(SSL_CTX* context, const TlsSettings& settings) {
  const Source file = from_file(settings.keystore_location);
  const Owned<PKCS12, PKCS12_free> store(file ? d2i_PKCS12_bio(file.get(), nullptr) : nullptr);
  EVP_PKEY* key = nullptr;
  X509* certificate = nullptr;
  STACK_OF(X509)* chain = nullptr;
  require_loaded(
      store && PKCS12_parse(store.get(), settings.keystore_password.c_str(), &key, &certificate, &chain) == 1,
      "ssl.keystore.location");
  const std::tuple<PrivateKey, Certificate, Owned<STACK_OF(X509), free_chain>> owners(key, certificate, chain);
  require_loaded(certificate != nullptr && SSL_CTX_use_cert_and_key(context, certificate, key, chain, 1) == 1,
                 "ssl.keystore.location");
}

void load_identity(SSL_CTX* context, const TlsSettings& settings) {
  if (!settings.certificate_location.empty())
    use_certificate(context, from_file(settings.certificate_location), "ssl.certificate.location");
  if (!settings.certificate_pem.empty())
    use_certificate(context, from_text(settings.certificate_pem), "ssl.certificate.pem");
  if (!settings.key_location.empty())
    use_key(context, from_file(settings.key_location), settings.key_password, "ssl.key.location");
  if (!settings.key_pem.empty()) use_key(context, from_text(settings.key_pem), settings.key_password, "ssl.key.pem");
  if (!settings.keystore_location.empty()) use_keystore(context, settings);
}

// A broker for which certificates are optional still refuses one from an issuer that it has not listed. Java's client
// and librdkafka send no certificate then.
int withhold_unwanted_certificate(SSL* connection, void* /*argument*/) {
  const STACK_OF(X509_NAME)* wanted = SSL_get_client_CA_list(connection);
  const auto is_wanted = [&](const X509* certificate) {
    for (int at = 0; at < sk_X509_NAME_num(wanted); ++at) {
      if (X509_NAME_cmp(sk_X509_NAME_value(wanted, at), X509_get_issuer_name(certificate)) == 0) return true;
    }
    return false;
  };
  const X509* own = SSL_get_certificate(connection);
  if (own == nullptr || sk_X509_NAME_num(wanted) <= 0 || is_wanted(own)) return 1;
  STACK_OF(X509)* chain = nullptr;
  SSL_get0_chain_certs(connection, static_cast<void*>(&chain));
  for (int at = 0; at < sk_X509_num(chain); ++at) {
    if (is_wanted(sk_X509_value(chain, at))) return 1;
  }
  SSL_certs_clear(connection);
  return 1;
}

}  // namespace

TlsContext make_tls_context(const TlsSettings& settings) {
  TlsContext owner(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  require_loaded(context != nullptr, "security.protocol");
  SSL_CTX_set_verify(context, settings.verifies_certificate ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);
  if (const char* list = settings.cipher_suites.c_str(); *list != 0)
    require_loaded(SSL_CTX_set_cipher_list(context, list) == 1, "ssl.cipher.suites");
  if (const char* list = settings.curves_list.c_str(); *list != 0)
    require_loaded(SSL_CTX_set1_curves_list(context, list) == 1, "ssl.curves.list");
  if (const char* list = settings.sigalgs_list.c_str(); *list != 0)
    require_loaded(SSL_CTX_set1_sigalgs_list(context, list) == 1, "ssl.sigalgs.list");
  load_authorities(context, settings);
  load_identity(context, settings);
  SSL_CTX_set_cert_cb(context, withhold_unwanted_certificate, nullptr);
  return owner;
}

void expect_host(ssl_st* connection, std::string host, const TlsSettings& settings) {
  if (host.ends_with('.')) host.pop_back();  // A certificate names a host without the root's dot.
  const Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> ip_address(a2i_IPADDRESS(host.c_str()));
  // An empty name would turn the check off.
  if (host.empty() || (!ip_address && SSL_set_tlsext_host_name(connection, host.c_str()) != 1) ||
      (settings.verifies_host_name && SSL_set1_host(connection, host.c_str()) != 1)) {
    throw AuthenticationError("TLS cannot verify this host name");
  }
}

void check_certificate(const ssl_st* connection, bool has_succeeded) {
  if (const long result = SSL_get_verify_result(connection); result != X509_V_OK)
    throw AuthenticationError(
        fmt::format("its certificate cannot be verified: {}", X509_verify_cert_error_string(result)));
  if (has_succeeded && SSL_get0_peer_certificate(connection) == nullptr)
    throw AuthenticationError("it has shown no certificate");
}

}  // namespace millrace::detail::kafka
