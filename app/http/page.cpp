#include <millrace/app/http/page.hpp>

#include <random>

#include <fmt/format.h>

namespace millrace::detail {

// The build generates these strings from the files in app/http/page/.
extern const std::string_view page_body;
extern const std::string_view page_style;
extern const std::string_view page_script;

std::string page(std::string_view frozen) {
  std::string data;
  for (const char c : frozen) c == '<' ? data += "\\u003c" : data += c;  // A key must not end the script element.
  std::random_device random;
  const std::string nonce = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'">
<title>millrace</title>
<link rel="icon" href="data:,">
<style nonce="{0}">{1}</style>
{2}
<script type="application/json" id="frozen">{3}</script>
<script type="module" nonce="{0}">{4}</script>
</html>
)",
                     nonce, page_style, page_body, data, page_script);
}

}  // namespace millrace::detail
