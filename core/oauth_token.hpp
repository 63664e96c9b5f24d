#pragma once

#include <map>
#include <string>

#include <millrace/core/time.hpp>

namespace millrace {

/// What a client shows to log in with `-X sasl.mechanism=OAUTHBEARER`.
struct OAuthToken {
  std::string value;
  /// A new token is asked for when four fifths of the time until then have passed.
  Time expires;
  std::string principal = "millrace";
  /// SASL extensions, which some hosted clusters need.
  std::map<std::string, std::string> extensions;
};

}  // namespace millrace
