#pragma once

#include "app/http/fixture.hpp"
#include "support/socket.hpp"

/// A headless Firefox, driven through WebDriver. It cannot resolve host names, so it reaches only loopback addresses.
class Browser {
 public:
  enum class Theme { light, dark };

  Browser(Theme theme, int width);
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  void open(const std::string& url) { command("POST", "/url", mr::Json::object({{"url", url}})); }
  mr::Json evaluate(const std::string& expression);
  /// Returns the text of the first element that matches a CSS selector.
  std::string text(const std::string& selector);
  /// Waits until that element's text contains `wanted`. Returns false if it never does.
  bool shows(const std::string& selector, const std::string& wanted);
  void click(const std::string& selector);
  void type(const std::string& selector, const std::string& keys);
  /// Drags the mouse across an element. The two places are in pixels to the right of the element's centre.
  void drag(const std::string& selector, int from, int to);
  /// Returns the number of elements that match a CSS selector.
  std::int64_t count(const std::string& selector);
  /// Waits until the page has shown this many further answers from its worker.
  void await_refreshes(int refreshes);
  /// Saves a screenshot of the whole page in the build's screenshots/ folder.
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
