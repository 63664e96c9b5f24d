#pragma once

#include <map>
#include <string>

#include <millrace/core/time.hpp>

namespace millrace {

/// The token with which a Kafka client logs in under `-X sasl.mechanism=OAUTHBEARER`.
struct OAuthToken {
  std::string value;
  /// The client asks for a new token when four fifths of the time until this expiry have passed.
  Time expires;
  std::string principal = "millrace";
  /// SASL extensions, which some hosted clusters need.
  std::map<std::string, std::string> extensions;
};

}  // namespace millrace
