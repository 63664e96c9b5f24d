#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/codec/text/text.hpp>
#include <millrace/erasure.hpp>
#include <millrace/millrace.hpp>

#include "support/process.hpp"

namespace mr = millrace;
using Catch::Matchers::ContainsSubstring;

/// The input of examples/sealed_purchases.cpp.
struct Purchase {
  std::string product;
  std::int64_t cents = 0;
  mr::Sealed<std::string> email;
};
BOOST_HANA_ADAPT_STRUCT(Purchase, product, cents, email);

/// A directory with a master key, another master key, and an empty key file.
struct KeyFolder {
  KeyFolder() {
    write_file(master, std::string(32, '1') + std::string(32, 'e') + '\n');
    write_file(other_master, std::string(64, '7'));
    write_file(key_file, "");
  }

  [[nodiscard]] std::string path(const std::string& name) const { return directory.path() / name; }
  [[nodiscard]] mr::Keyring connect() const {
    return mr::connect_keyring({.master_key_file = master, .key_file = key_file});
  }
  [[nodiscard]] Lines flags() const { return {"--master-key-file", master, "--key-file", key_file}; }

  mr::detail::TemporaryDirectory directory;
  std::string master = path("master");
  std::string other_master = path("other-master");
  std::string key_file = path("keys");
};

inline std::string bytes_of(const mr::Sealed<std::string>& sealed) {
  std::string bytes;
  mr::detail::read_base64(sealed.text().substr(sealed.text().find(':') + 1), bytes);
  return bytes;
}

inline std::string key_id_of(const mr::Sealed<std::string>& sealed) { return bytes_of(sealed).substr(1, 16); }
