// Tests which callbacks count as narrowing. Compiling narrowing_program.cpp tests that each operator refuses them.
#include <any>
#include <cstdint>
#include <functional>
#include <string>
#include <variant>

#include <catch2/catch_test_macros.hpp>

#include <millrace/dsl/narrowing.hpp>

namespace {

using millrace::detail::TypeList;
using std::int64_t;
using std::optional;

template <class... Arguments, class F>
constexpr bool narrowed(const F& /*function*/) {
  return millrace::detail::narrows_argument<F, TypeList<>, TypeList<const Arguments...>>;
}

bool is_even(int number) { return number % 2 == 0; }

struct Basket {
  [[nodiscard]] int times(int factor) const { return size * factor; }
  int size = 0;
};

struct IntOrDouble {
  void operator()(int /*number*/) const {}
  void operator()(double /*number*/) const {}
};

}  // namespace

TEST_CASE("A parameter that cannot hold every value of its argument narrows it") {
  CHECK(narrowed<double>([](int) {}));
  CHECK(narrowed<double>([](const int64_t&) {}));
  CHECK(narrowed<double>([](float) {}));
  CHECK(narrowed<int64_t>([](int) {}));
  CHECK(narrowed<int64_t>([](double) {}));
  CHECK(narrowed<int>([](std::uint64_t) {}));
  CHECK(narrowed<std::uint32_t>([](int) {}));
  CHECK(narrowed<int>([](bool) {}));
  CHECK(narrowed<std::chrono::milliseconds>([](std::chrono::duration<int, std::milli>) {}));
}

TEST_CASE("A number is narrowed within an optional, a pair or a tuple too") {
  CHECK(narrowed<double>([](optional<int>) {}));
  CHECK(narrowed<optional<double>>([](const optional<int>&) {}));
  CHECK(narrowed<std::pair<std::string, double>>([](const std::pair<std::string, int>&) {}));
  CHECK(narrowed<std::pair<int, double>>([](std::tuple<int, int>) {}));
  CHECK(narrowed<std::tuple<optional<int>, optional<double>>>([](std::tuple<optional<int>, optional<int>>) {}));
}

TEST_CASE("Narrowing is found in any place, beside generic parameters, and in any kind of function") {
  CHECK(narrowed<int64_t, std::string>([](int, const std::string&) {}));
  CHECK(narrowed<std::string, double>([](const auto& key, int) { return key.size(); }));
  CHECK(narrowed<double, int, int>([](int, auto left, auto right) { return left % right; }));
  CHECK(narrowed<double>(&is_even));
  CHECK(narrowed<double>(std::function<bool(int)>()));
  CHECK(narrowed<double, double>(std::plus<int>()));
  CHECK(narrowed<Basket, double>(&Basket::times));
}

TEST_CASE("A parameter that holds every value does not narrow") {
  CHECK(!narrowed<double>([](double) {}));
  CHECK(!narrowed<float>([](double) {}));
  CHECK(!narrowed<int>([](double) {}));
  CHECK(!narrowed<int>([](const int64_t&) {}));
  CHECK(!narrowed<std::uint32_t>([](int64_t) {}));
  CHECK(!narrowed<bool>([](int) {}));
  CHECK(!narrowed<int>([](optional<int64_t>) {}));
  CHECK(!narrowed<optional<int>>([](const optional<double>&) {}));
  CHECK(!narrowed<optional<std::string>>([](const optional<std::string>&) {}));
  CHECK(!narrowed<std::pair<int, float>>([](std::pair<int64_t, double>) {}));
  CHECK(!narrowed<std::chrono::milliseconds>([](std::chrono::duration<double>) {}));
  CHECK(!narrowed<double>([](const std::variant<int64_t, double>&) {}));
  CHECK(!narrowed<double>([](const std::any&) {}));
  CHECK(!narrowed<double>(IntOrDouble()));
}

TEST_CASE("A generic function is never compiled with another type than the stream's") {
  CHECK(!narrowed<optional<int>>([](const auto& number) { return number.value(); }));
  CHECK(!narrowed<int, int>([](auto... numbers) { return (numbers % ...); }));
  CHECK(!narrowed<double, double>([]<class T>(T left, T right) { return left + right; }));
  CHECK(!narrowed<double, double>(std::plus()));
  CHECK(!narrowed<double>(std::identity()));
  CHECK(!narrowed<std::pair<int, double>>(&std::pair<int, double>::second));
}
