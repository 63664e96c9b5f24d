#include <millrace/connectors/keyring/keyring.hpp>

#include <fmt/format.h>

#include <millrace/connectors/keyring/key_store.hpp>

namespace millrace {

void detail::keyring::check_sealed(std::string_view text) { std::ignore = SealedText(text); }

struct Keyring::Shared {
  std::unique_ptr<detail::keyring::KeyStore> store;
};

Keyring::Keyring() : shared_(std::make_shared<Shared>()) {}

Keyring Keyring::in_memory() {
  Keyring keys;
  keys.connect(std::make_unique<detail::keyring::KeyStore>());
  return keys;
}

std::size_t Keyring::forget(const std::string& subject) const { return store().forget({&subject, 1}).keys.front(); }

std::string Keyring::seal_json(std::string_view subject, std::string json) const {
  return store().seal(subject, std::move(json));
}

std::optional<std::string> Keyring::open_json(std::string_view sealed) const {
  if (sealed.empty()) throw Error("an empty value cannot be opened, because nothing was sealed in it");
  return store().open(detail::keyring::SealedText(sealed));
}

bool Keyring::is_connected() const { return shared_->store != nullptr; }

void Keyring::connect(std::unique_ptr<detail::keyring::KeyStore> store) const { shared_->store = std::move(store); }

detail::keyring::KeyStore& Keyring::store() const {
  if (is_connected()) return *shared_->store;
  throw detail::SystemFault(
      "the keyring has no keys to use. Pass it to millrace::main, with --master-key-file on the command line, or get "
      "it from connect_keyring or Keyring::in_memory");
}

void Keyring::refuse_content(const detail::Type& wanted) {
  throw Error(fmt::format("a sealed value cannot be read as {}, because it was sealed as another type",
                          detail::signature(wanted)));
}

}  // namespace millrace
