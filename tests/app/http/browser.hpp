#pragma once

#include "app/http/fixture.hpp"
#include "support/socket.hpp"

/// A headless Firefox, by way of WebDriver. It can resolve no name, so it reaches only loopback.
class Browser {
 public:
  enum class Theme { light, dark };

  Browser(Theme theme, int width);
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  void open(const std::string& url) { command("POST", "/url", mr::Json::object({{"url", url}})); }
  mr::Json evaluate(const std::string& expression);
  /// Of the first element that a CSS selector picks.
  std::string text(const std::string& selector);
  /// Whether that comes to hold the text.
  bool shows(const std::string& selector, const std::string& wanted);
  void click(const std::string& selector);
  void type(const std::string& selector, const std::string& keys);
  /// Of the whole page, into the build's screenshots/.
  void photograph(const std::string& name);

 private:
  mr::Json command(const std::string& method, const std::string& path, const mr::Json& body = mr::Json::object());
  std::string element(const std::string& selector);

  mr::detail::TemporaryDirectory home_;
  int port_ = free_port();
  Process driver_;
  http::Client client_;
  std::string session_;
};
