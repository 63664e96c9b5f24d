#include "app/http/browser.hpp"

#include <millrace/codec/text/text.hpp>

Browser::Browser(Theme theme, int width)
    : driver_({installed("MILLRACE_TEST_BROWSER") + "/bin/geckodriver", "--port", std::to_string(port_),
               "--websocket-port", "0"},
              "",
              {"LD_LIBRARY_PATH=" + installed("MILLRACE_TEST_BROWSER") + "/lib", "HOME=" + home_.path().string(),
               "TMPDIR=" + home_.path().string()}) {
  REQUIRE(eventually([&] { return fetch(loopback(port_), "/status").status == 200; }));
  const mr::Json preferences =
      mr::Json::object({{"layout.css.prefers-color-scheme.content-override", theme == Theme::dark ? 0 : 1},
                        {"network.dns.disabled", true},
                        {"network.proxy.type", 0},
                        {"network.connectivity-service.enabled", false},
                        {"network.captive-portal-service.enabled", false}});
  const mr::Json firefox = mr::Json::object({{"binary", installed("MILLRACE_TEST_BROWSER") + "/bin/FirefoxApp/firefox"},
                                             {"args", mr::Json::array({"-headless"})},
                                             {"prefs", preferences}});
  const mr::Json wanted = mr::Json::object({{"alwaysMatch", mr::Json::object({{"moz:firefoxOptions", firefox}})}});
  session_ = "/" + command("POST", "", mr::Json::object({{"capabilities", wanted}}))["sessionId"].text();
  command("POST", "/window/rect", mr::Json::object({{"width", width}, {"height", 900}}));
}

Browser::~Browser() {
  try {
    command("DELETE", "");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "the browser may still run: %s\n", error.what());
  }
}

mr::Json Browser::command(const std::string& method, const std::string& path, const mr::Json& body) {
  const http::Request request{method,
                              "/session" + session_ + path,
                              {{"Content-Type", "application/json"}},
                              method == "POST" ? body.dump() : ""};
  const http::Response response = client_.send(http::Address::parse(loopback(port_)), request, 2min);
  if (response.status != 200) throw std::runtime_error(path + ": " + response.body + driver_.out() + driver_.err());
  return mr::Json::parse(response.body)["value"];
}

mr::Json Browser::evaluate(const std::string& expression) {
  return command("POST", "/execute/sync",
                 mr::Json::object({{"script", "return " + expression}, {"args", mr::Json::array()}}));
}

std::string Browser::text(const std::string& selector) {
  return evaluate("document.querySelector(" + mr::Json(selector).dump() + ")?.textContent").text();
}

bool Browser::shows(const std::string& selector, const std::string& wanted) {
  if (eventually([&] { return text(selector).find(wanted) != std::string::npos; }, 30s)) return true;
  UNSCOPED_INFO("it shows: " << text(selector));
  return false;
}

std::string Browser::element(const std::string& selector) {
  return "/element/" + command("POST", "/element", mr::Json::object({{"using", "css selector"}, {"value", selector}}))
                           .elements()[0]
                           .text();
}

void Browser::click(const std::string& selector) { command("POST", element(selector) + "/click"); }

void Browser::type(const std::string& selector, const std::string& keys) {
  command("POST", element(selector) + "/value", mr::Json::object({{"text", keys}}));
}

void Browser::drag(const std::string& selector, int from, int to) {
  const mr::Json origin = evaluate("document.querySelector(" + mr::Json(selector).dump() + ")");
  const auto move = [&](int x) {
    return mr::Json::object({{"type", "pointerMove"}, {"origin", origin}, {"x", x}, {"y", 0}});
  };
  const auto press = [](const char* type) { return mr::Json::object({{"type", type}, {"button", 0}}); };
  const mr::Json mouse = mr::Json::object(
      {{"type", "pointer"},
       {"id", "mouse"},
       {"actions", mr::Json::array({move(from), press("pointerDown"), move(to), press("pointerUp")})}});
  command("POST", "/actions", mr::Json::object({{"actions", mr::Json::array({mouse})}}));
}

std::int64_t Browser::count(const std::string& selector) {
  return evaluate("document.querySelectorAll(" + mr::Json(selector).dump() + ").length").as_integer();
}

void Browser::await_refreshes(int refreshes) {
  for (; refreshes > 0; --refreshes) {
    const std::string stamp = text("#stamp");
    REQUIRE(eventually([&] { return text("#stamp") != stamp; }));
  }
}

void Browser::photograph(const std::string& name) {
  std::string picture;
  mr::detail::read_base64(command("GET", "/moz/screenshot/full").as_string(), picture);
  std::filesystem::create_directories(MILLRACE_SCREENSHOTS_DIRECTORY);
  write_file(std::filesystem::path(MILLRACE_SCREENSHOTS_DIRECTORY) / (name + ".png"), picture);
}
