#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/scalar_reader.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/schema_registry/avro/dynamic.hpp>
#include <millrace/connectors/schema_registry/avro/typed.hpp>

namespace millrace::detail::avro {
namespace {

using Written = Node::Kind;

[[noreturn]] void throw_unfit(const Node& writer, const Type& type) {
  throw BadRecord(fmt::format("expected {}, but its schema has {}",
                              type.kind == Kind::record ? "a record" : expectation_of(type), writer.described()));
}

void store_whole(const Type& type, Int128 value, void* into) {
  if (!store_integer(type, value, into))
    throw BadRecord(fmt::format("{} does not fit the member's {}", value, signature(type)));
}

// Converts a decimal's digits from one scale to another. Throws `BadRecord` on overflow, or if digits would be lost.
Int128 rescaled(Int128 digits, int from, int to) {
  Int128 scaled = digits;
  for (int scale = from; scale != to; scale += from < to ? 1 : -1) {
    if (from < to ? __builtin_mul_overflow(scaled, 10, &scaled) : std::exchange(scaled, scaled / 10) % 10 != 0) {
      throw BadRecord(fmt::format(
          "{} cannot be had with {} digits after the point; give the member a rule decimal(member, precision, scale)",
          decimal_text(digits, from), to));
    }
  }
  return scaled;
}

// Scores how well an alternative of a variant suits the written type. 0 is no match, 1 is a match by promotion, and
// higher scores are closer matches.
int fit_of(const Node& writer, const Type& type) {
  const auto exactly = [&](Kind kind) { return type.kind == kind ? 2 : 0; };
  const auto promoted = [&](auto... kinds) { return ((type.kind == kinds) || ...) ? 1 : 0; };
  if (writer.is_time() && type.kind == Kind::time) return 3;
  if (writer.logical == Node::Logical::json && type.kind == Kind::json) return 3;
  if (writer.logical == Node::Logical::decimal && type.kind == Kind::integer && type.size > 8) return 3;
  switch (writer.kind) {
    case Written::null:
      return exactly(Kind::nothing);
    case Written::boolean:
      return exactly(Kind::boolean);
    case Written::int32:
    case Written::int64:
      if (type.kind == Kind::integer)
        return (type.size < (type.is_signed ? 8 : 4)) == (writer.kind == Written::int32) && type.size <= 8 ? 3 : 2;
      return promoted(Kind::real, Kind::duration, Kind::time, Kind::enumeration);
    case Written::float32:
    case Written::float64:
      return type.kind != Kind::real                                             ? promoted(Kind::duration)
             : (type.size == sizeof(float)) == (writer.kind == Written::float32) ? 3
                                                                                 : 2;
    case Written::string:
      return exactly(Kind::string) + promoted(Kind::bytes, Kind::enumeration, Kind::custom);
    case Written::bytes:
    case Written::fixed:
      if (writer.logical == Node::Logical::decimal) return promoted(Kind::real, Kind::integer, Kind::string);
      return exactly(Kind::bytes) + exactly(Kind::custom) + promoted(Kind::string);
    case Written::enumeration:
      return (type.name == writer.name ? exactly(Kind::enumeration) : 0) + promoted(Kind::enumeration, Kind::string);
    case Written::array:
      return exactly(Kind::list) + exactly(Kind::set);
    case Written::map:
      return exactly(Kind::map);
    default:
      if (type.kind == Kind::tuple)
        return writer.name.starts_with("Tuple") && writer.fields.size() == type.layout().fields.size() ? 2 : 0;
      if (type.kind != Kind::record) return 0;
      return writer.name == type.name                                                                               ? 3
             : writer.name == std::string(type.name) + "Event" || std::ranges::count(writer.aliases, type.name) > 0 ? 2
                                                                                                                    : 0;
  }
}

Reader number_reader(const Type& type, int scale) {
  if (type.kind == Kind::real)
    return [&type](Input& in, void* into) { store_real(type, static_cast<double>(in.number()), into); };
  if (scale != 0)
    return [&type, scale](Input& in, void* into) { store_whole(type, rescaled(in.number(), 0, scale), into); };
  if (type.size == 8 && type.is_signed) return [](Input& in, void* into) { store(in.number(), into); };
  return [&type](Input& in, void* into) { store_whole(type, in.number(), into); };
}

// Returns nothing if the schema gives no unit.
std::optional<TimeUnit> unit_of_writer(const Node& writer) {
  if (writer.is_time()) return TimeUnit{seconds_of(writer), writer.ticks_per_second};
  return unit_of_logical_type(writer.connect_name);
}

// Reads a time whose schema gives no unit. The unit is that of `--time-format`, unless the number is a date's count of
// days. Without that flag, the unit is milliseconds or the member's own unit, whichever gives a likely time.
Reader plain_time_reader(const Type& type) {
  return [&type, own = unit_of_member(type)](Input& in, void* into) {
    const std::int64_t ticks = in.number();
    if (const TextRules* rules = in.rules(); rules != nullptr && states_epoch_unit(*rules)) {
      if (own.numerator == 86'400 && is_likely_time(ticks, own)) return store_whole(*type.element, ticks, into);
      return read_numeric_time(type, fmt::to_string(ticks), *rules, into);
    }
    if (is_likely_time(ticks, TimeUnit()))
      return store_whole(*type.element, converted_ticks(ticks, TimeUnit(), own), into);
    if (is_likely_time(ticks, own)) return store_whole(*type.element, ticks, into);
    throw BadRecord(fmt::format(
        "its schema gives {} no unit, and it is no likely time in milliseconds or in the member's unit; declare a "
        "sys_time of the right unit or an integer, or pass --time-format epoch-millis",
        ticks));
  };
}

// Reads a whole number into a time or a duration.
Reader ticks_reader(const Node& writer, const Type& type) {
  const std::optional<TimeUnit> unit = unit_of_writer(writer);
  const TimeUnit own = unit_of_member(type);
  if (!unit && writer.connect_name.empty()) return plain_time_reader(type);
  if (!unit || (own.is_since_epoch && !unit->is_since_epoch))
    throw BadRecord(fmt::format("expected a time, but its schema has {}", excerpt(writer.connect_name)));
  const Int128 times = Int128{unit->numerator} * own.denominator;
  const Int128 over = Int128{unit->denominator} * own.numerator;
  if (times == over) return number_reader(*type.element, 0);
  if (type.element->kind == Kind::real) {
    return [&type, factor = static_cast<double>(times) / static_cast<double>(over)](Input& in, void* into) {
      store_real(*type.element, static_cast<double>(in.number()) * factor, into);
    };
  }
  return [&type, times, over](Input& in, void* into) {
    store_whole(*type.element, floor_divide(in.number() * times, over), into);
  };
}

Reader decimal_reader(const Node& writer, const Type& type, int scale) {
  if (type.kind == Kind::integer)
    return [&writer, &type, scale](Input& in, void* into) {
      store_whole(type, rescaled(digits_in(in.bytes(writer)), writer.scale, scale), into);
    };
  return [&writer, &type](Input& in, void* into) {
    read_text(type, decimal_text(digits_in(in.bytes(writer)), writer.scale), rules_or_default(nullptr), into);
  };
}

Reader enum_reader(const Node& writer, const Type& type, const void* otherwise) {
  std::vector<std::optional<std::int64_t>> values;
  for (const std::string& symbol : writer.symbols) {
    const auto found = std::ranges::find(type.layout().fields, symbol, &Field::name);
    values.push_back(found != type.layout().fields.end() ? std::optional(found->value) : std::nullopt);
  }
  return [&writer, &type, otherwise, values](Input& in, void* into) {
    const std::size_t index = in.index(values.size());
    if (values[index]) return void(store_integer(*type.element, *values[index], into));
    if (otherwise != nullptr) return type.assign(into, otherwise);
    throw UnknownKind(fmt::format("expected {}, found {}", expectation_of(type), excerpt(writer.symbols[index])));
  };
}

Reader text_reader(const Node& writer, const Type& type) {
  switch (type.kind) {
    case Kind::string:
    case Kind::bytes:
      return [&writer, &type](Input& in, void* into) { assign_text(in.bytes(writer), text_of(type, into)); };
    case Kind::custom:
      return [&writer, &type](Input& in, void* into) {
        const std::string_view bytes = in.bytes(writer);
        run_decoder([&] { type.custom->decode(bytes, into); });
      };
    case Kind::time:
    case Kind::enumeration:
      return [&writer, &type](Input& in, void* into) {
        read_text(type, in.bytes(writer), rules_or_default(nullptr), into);
      };
    default:
      throw_unfit(writer, type);
  }
}

class Resolver {
 public:
  // The parts of a member's rules that affect how its value is read.
  struct Rules {
    int scale = 0;
    /// The member's default, if it has one. It is used for a null, and for an unknown enum symbol.
    const void* otherwise = nullptr;
  };

  Reader resolve(const Node& writer, const Type& type, Rules rules) {
    if (type.kind == Kind::json && (writer.kind != Written::choice ||
                                    std::ranges::count(writer.parts, Node::Logical::json, &Node::logical) == 0)) {
      return [&writer](Input& in, void* into) {
        std::string json;
        to_json(writer, in, json);
        read_json(json, as<Json>(into));
      };
    }
    if (writer.kind == Written::choice) return resolve_union(writer, type, rules);
    if (type.kind == Kind::optional) {
      if (writer.kind == Written::null) return [&type](Input&, void* into) { type.choice->select(into, 0); };
      return alternative(type, 1, resolve(writer, *type.element, {rules.scale}));
    }
    if (writer.kind == Written::null && rules.otherwise != nullptr)
      return [&type, rules](Input&, void* into) { type.assign(into, rules.otherwise); };
    if (type.kind == Kind::variant) return resolve_variant(writer, type);
    if (type.kind == Kind::duration) {
      const bool is_whole = writer.kind == Written::int32 || writer.kind == Written::int64;
      return is_whole && unit_of_writer(writer) ? ticks_reader(writer, type) : resolve(writer, *type.element, {});
    }
    if (writer.kind == Written::record && (type.kind == Kind::record || type.kind == Kind::tuple))
      return resolve_record(writer, type);
    if (type.collection != nullptr && writer.kind == (type.kind == Kind::map ? Written::map : Written::array))
      return resolve_items(writer, type);
    return resolve_scalar(writer, type, rules);
  }

 private:
  struct Step {
    const Node::Field* field;
    std::size_t offset = 0;
    /// Empty for a field that the type lacks.
    Reader read;
  };

  static Reader alternative(const Type& type, std::size_t index, Reader held) {
    return
        [&type, index, held = std::move(held)](Input& in, void* into) { held(in, type.choice->select(into, index)); };
  }

  // Returns a reader that throws the current exception, so that the error surfaces only if such a value arrives. Call
  // it from a `catch` block.
  static Reader deferred() {
    return [fault = std::current_exception()](Input&, void*) { std::rethrow_exception(fault); };
  }

  static Reader resolve_scalar(const Node& writer, const Type& type, Rules rules) {
    if (type.is_decimal()) rules.scale = type.scale;
    const bool is_number = type.kind == Kind::integer || type.kind == Kind::real;
    const bool has_names = type.kind == Kind::enumeration && !type.layout().fields.empty();
    if (writer.logical == Node::Logical::decimal && (is_number || type.kind == Kind::string))
      return decimal_reader(writer, type, rules.scale);
    switch (writer.kind) {
      case Written::null:
        if (type.kind != Kind::nothing) break;
        return [](Input&, void*) {};
      case Written::boolean:
        if (type.kind != Kind::boolean) break;
        return [](Input& in, void* into) { store(in.boolean(), into); };
      case Written::int32:
      case Written::int64:
        if (type.kind == Kind::time) return ticks_reader(writer, type);
        if (type.kind == Kind::enumeration && !has_names) return number_reader(*type.element, 0);
        if (!is_number) break;
        return number_reader(type, rules.scale);
      case Written::float32:
      case Written::float64:
        if (type.kind != Kind::real) break;
        return [&type, narrow = writer.kind == Written::float32](Input& in, void* into) {
          store_real(type, narrow ? in.real<float>() : in.real<double>(), into);
        };
      case Written::enumeration:
        if (has_names) return enum_reader(writer, type, rules.otherwise);
        if (type.kind != Kind::string) break;
        return [&writer](Input& in, void* into) {
          as<std::string>(into) = writer.symbols[in.index(writer.symbols.size())];
        };
      case Written::bytes:
      case Written::string:
      case Written::fixed:
        return text_reader(writer, type);
      default:
        break;
    }
    throw_unfit(writer, type);
  }

  Reader resolve_union(const Node& writer, const Type& type, Rules rules) {
    std::vector<Reader> branches;
    std::exception_ptr first_fault;
    std::size_t faults = 0;
    for (const Node* branch : writer.parts) {
      try {
        branches.push_back(resolve(*branch, type, rules));
      } catch (const BadRecord&) {
        branches.push_back(deferred());
        if (faults++ == 0 || branch->kind != Written::null) first_fault = std::current_exception();
      }
    }
    if (faults > 0 && faults == branches.size()) std::rethrow_exception(first_fault);
    return [branches = std::move(branches)](Input& in, void* into) { branches[in.index(branches.size())](in, into); };
  }

  Reader resolve_variant(const Node& writer, const Type& type) {
    const std::vector<Field>& alternatives = type.layout().fields;
    const auto fit = [&](const Field& each) { return fit_of(writer, *each.type); };
    const auto best = std::ranges::max_element(alternatives, {}, fit);
    if (fit(*best) > 0) return alternative(type, best - alternatives.begin(), resolve(writer, *best->type, {}));
    if (writer.kind != Written::record) throw_unfit(writer, type);
    return [&writer, &type](Input&, void*) {
      throw UnknownKind(fmt::format("expected {}, found {}", expectation_of(type), writer.described()));
    };
  }

  Reader resolve_items(const Node& writer, const Type& type) {
    return [&type, item = resolve(*writer.parts.front(), *type.element, {})](Input& in, void* into) {
      type.collection->finish(into, in.items([&](std::size_t index) {
        try {
          type.collection->put(into, index, [&](void* key, void* element) {
            if (key != nullptr) read_text(*type.key, in.bytes(), rules_or_default(nullptr), key);
            item(in, element);
          });
        } catch (const BadRecord& bad) {
          throw_within(index, bad);
        }
      }));
    };
  }

  // Each pair of a record and a type is resolved only once. That also ends the walk of a record that contains itself.
  Reader resolve_record(const Node& writer, const Type& type) {
    const auto [place, is_new] = records_.try_emplace({&writer, &type});
    Reader& reader = place->second;
    if (is_new) {
      try {
        if (++depth_ > max_nesting) throw BadRecord(fmt::format("its schema is nested deeper than {}", max_nesting));
        reader = record_reader(writer, type);
        --depth_;
        return reader;
      } catch (const BadRecord&) {
        --depth_;
        reader = deferred();
        throw;
      }
    }
    return [&reader](Input& in, void* into) { reader(in, into); };
  }

  // Finds the written field for a member. An exact name takes precedence over one that differs in case, and a field
  // that exactly matches one member is never used for another.
  static const Node::Field* source_of(const Field& member, const Layout& layout, const Node& writer) {
    std::vector<std::string_view> names{member.name};
    names.insert(names.end(), member.aliases.begin(), member.aliases.end());
    for (const std::string_view name : names) {
      if (const auto found = std::ranges::find(writer.fields, name, &Node::Field::name); found != writer.fields.end())
        return &*found;
    }
    const Node::Field* found = nullptr;
    for (const Node::Field& field : writer.fields) {
      const auto matches = [&](std::string_view name) { return loosely_equal(name, field.name); };
      if (std::ranges::none_of(names, matches) || std::ranges::count(layout.fields, field.name, &Field::name) > 0)
        continue;
      if (std::exchange(found, &field) != nullptr)
        throw BadRecord(std::string(member.name), "several fields of its schema differ from it only in case");
    }
    return found;
  }

  Reader record_reader(const Node& writer, const Type& type) {
    const Layout& layout = type.layout();
    if (type.kind == Kind::tuple && layout.fields.size() != writer.fields.size()) throw_unfit(writer, type);
    std::vector<Step> steps;
    steps.reserve(writer.fields.size());
    for (const Node::Field& field : writer.fields) steps.push_back({&field});
    std::vector<const Field*> missing;
    for (const Field& member : layout.fields) {
      const Node::Field* field =
          type.kind == Kind::tuple ? &writer.fields[&member - layout.fields.data()] : source_of(member, layout, writer);
      if (field == nullptr || steps[field - writer.fields.data()].read) {
        if (!may_be_missing(member))
          throw BadRecord(std::string(member.name), "its schema lacks it, and the member has no default");
        missing.push_back(&member);
        continue;
      }
      try {
        const Rules rules{member.scale, member.defaulted ? member.in(layout.prototype) : nullptr};
        steps[field - writer.fields.data()] = {field, member.offset, resolve(*field->node, *member.type, rules)};
      } catch (const BadRecord& bad) {
        throw_within(field->name, bad);
      }
    }
    if (depth_ == 1 && !missing.empty() && missing.size() == layout.fields.size() && !writer.fields.empty())
      throw BadRecord(fmt::format("its schema has fields, but none of those that {} declares", type.name));
    return [&layout, steps = std::move(steps), missing = std::move(missing)](Input& in, void* into) {
      const Input::Level level(in);
      in.count_value(steps.size());
      for (const Step& step : steps) {
        try {
          step.read ? step.read(in, static_cast<char*>(into) + step.offset) : in.skip(*step.field->node);
        } catch (const BadRecord& bad) {
          throw_within(step.field->name, bad);
        }
      }
      for (const Field* member : missing) fill_missing(layout, *member, into);
    };
  }

  std::map<std::pair<const Node*, const Type*>, Reader> records_;
  int depth_ = 0;
};

}  // namespace

Reader resolve(const Node& writer, const Type& type) {
  const auto resolver = std::make_shared<Resolver>();
  return [resolver, root = resolver->resolve(writer, type, {})](Input& in, void* into) { root(in, into); };
}

}  // namespace millrace::detail::avro
