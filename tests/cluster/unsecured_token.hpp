#pragma once

#include <chrono>
#include <string>
#include <string_view>

/// Base64 with the alphabet for URLs, and no padding.
inline std::string base64url(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::string text;
  unsigned bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
    for (count += 8; count >= 6; count -= 6) text += digits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += digits[bits << (6 - count) & 63];
  return text;
}

/// The broker closes a connection whose token has expired. So a worker that runs for longer than this must have fetched
/// new tokens.
constexpr std::chrono::seconds token_lifetime{6};

inline std::chrono::sys_seconds from_now(std::chrono::seconds lifetime) {
  return std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now()) + lifetime;
}

/// A JSON Web Token without a signature, which Kafka's validator for tests accepts.
inline std::string unsecured_token(const std::string& subject, std::chrono::sys_seconds expires) {
  const std::string claims =
      R"({"sub":")" + subject + R"(","exp":)" + std::to_string(expires.time_since_epoch().count()) + "}";
  return base64url(R"({"alg":"none"})") + "." + base64url(claims) + ".";
}
