// The functions of JSON text. Text that is not JSON, and a path that leads nowhere, give null.
#include <algorithm>
#include <cctype>
#include <variant>

#include <fmt/format.h>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/sql/functions/function.hpp>
#include <millrace/sql/types/value_text.hpp>

namespace millrace::detail::sql {
namespace {

// A path such as $.items[0]['unit price'].
class JsonPath {
 public:
  explicit JsonPath(const std::string& text) {
    std::string_view rest = trimmed(text);
    for (const std::string_view mode : {"lax ", "strict "}) {
      if (rest.starts_with(mode)) rest = trimmed(rest.substr(mode.size()));
    }
    bool is_valid = rest.starts_with('$');
    for (rest.remove_prefix(is_valid ? 1 : 0); is_valid && !rest.empty();) is_valid = take_step(rest);
    if (is_valid) return;
    throw TypeError(fmt::format(
        "the JSON path {} is not supported; it may have only .name, ['name'] and [0] after its $", excerpt(text)));
  }

  [[nodiscard]] const Json* find_in(const Json& whole) const {
    const Json* at = &whole;
    for (const auto& step : steps_) {
      const std::string* name = std::get_if<std::string>(&step);
      const std::size_t index =
          name != nullptr ? std::ranges::find(at->names(), *name) - at->names().begin() : std::get<std::size_t>(step);
      if ((name != nullptr ? !at->is_object() : !at->is_array()) || index >= at->size()) return nullptr;
      at = &at->elements()[index];
    }
    return at;
  }

 private:
  bool take_step(std::string_view& rest) {
    const bool is_quoted = rest.starts_with("['");
    const std::size_t start = is_quoted ? 2 : 1;
    const std::size_t end = rest.front() == '.' ? std::min(rest.find_first_of(".[", 1), rest.size())
                                                : rest.find(is_quoted ? "']" : "]", start);
    if ((rest.front() != '.' && rest.front() != '[') || end == std::string_view::npos) return false;
    const std::string part(rest.substr(start, end - start));
    if (rest.front() == '[' && !is_quoted) {
      if (part.empty() || part.size() > 9 || !std::ranges::all_of(part, is_digit)) return false;
      steps_.emplace_back(std::stoul(part));
    } else {
      if (!is_quoted && (part.empty() || part == "*")) return false;
      steps_.emplace_back(part);
    }
    rest.remove_prefix(rest.front() == '.' ? end : end + start);
    return true;
  }

  std::vector<std::variant<std::string, std::size_t>> steps_;
};

std::optional<Json> parse_or_nothing(const std::string& text) try {
  return Json::parse(text);
} catch (const BadRecord&) {
  return std::nullopt;
}

// `take` gets what the path leads to, or null.
template <class Take>
Function path_function(TypeId result, Take take) {
  return [=](Call& call) {
    call.expect("ss");
    return call.make(result, strict([take, path = JsonPath(call.constant_at(1).text)](Value& out, Arguments in) {
                       const std::optional<Json> whole = parse_or_nothing(in[0].text);
                       take(out, whole ? path.find_in(*whole) : nullptr);
                     }));
  };
}

bool is_container(const Json& json) { return json.is_object() || json.is_array(); }

// The result of another JSON_OBJECT or JSON_ARRAY is embedded, and not quoted.
Expr build_json(Call& call) {
  const bool is_object = call.name == "JSON_OBJECT";
  std::vector<bool> embeds;
  for (const Expr& each : call.arguments) embeds.push_back(each->name == "JSON_OBJECT" || each->name == "JSON_ARRAY");
  std::map<std::string, std::size_t> members;
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    if (is_object && (call.type(index).id != TypeId::string || index + 1 == call.arguments.size()))
      call.refuse("it takes 'name' VALUE value, ...");
    std::string name = is_object ? call.constant_at(index++).text : fmt::format("{:09}", index);
    members[std::move(name)] = index;
  }
  const Kernel kernel = each_row([=, types = types_of(call.arguments)](Value& out, Arguments in) {
    out.text = is_object ? "{" : "[";
    for (const auto& [name, index] : members) {
      if (!is_object && in[index].is_null) continue;
      if (is_object) append_quoted(name, out.text), out.text += ':';
      embeds[index] ? void(out.text += in[index].text) : append_json_value(types[index], in[index], 'T', out.text);
      check_result_size((out.text += ',').size());
    }
    close_list(is_object ? '}' : ']', out.text);
  });
  // A constant result keeps the function's name too.
  auto built = std::make_shared<Expression>(*call.make(TypeId::string, kernel));
  built->name = call.name;
  built->address_of_value = &built->value;
  return built;
}

}  // namespace

void define_json(Functions& functions) {
  functions.define("JSON_VALUE", path_function(TypeId::string, [](Value& out, const Json* found) {
                     out.is_null = found == nullptr || found->is_null() || is_container(*found);
                     if (!out.is_null) out.text = found->scalar_text();
                   }));
  functions.define("JSON_QUERY", path_function(TypeId::string, [](Value& out, const Json* found) {
                     out.is_null = found == nullptr || !is_container(*found);
                     if (!out.is_null) found->dump(out.text.erase());
                   }));
  functions.define("JSON_EXISTS", path_function(TypeId::boolean, [](Value& out, const Json* found) {
                     out.boolean = found != nullptr && !found->is_null();
                   }));
  functions.define("IS JSON", [](Call& call) {
    call.expect("s");
    return call.make(TypeId::boolean, each_row([](Value& out, Arguments in) {
                       out.boolean = !in[0].is_null && parse_or_nothing(in[0].text);
                     }));
  });
  functions.define("JSON_STRING", [](Call& call) {
    call.expect("x");
    return call.make(TypeId::string, strict([type = call.type(0)](Value& out, Arguments in) {
                       append_json_value(type, in[0], 'T', out.text.erase());
                       check_result_size(out.text.size());
                     }));
  });
  functions.define("JSON_OBJECT,JSON_ARRAY", build_json);
}

}  // namespace millrace::detail::sql
