#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "scenarios/human.hpp"

namespace evictsim::reports {

class Data;

/// A template, so that Data can hold these before it is itself complete.
template <class Value>
struct Named {
  std::string name;
  Value data;
};

using Member = Named<Data>;
using List = std::vector<Data>;

/// Members keep their order, and names are the caller's to keep distinct:
///   Record record{{"keys", 12}, {"policy", "allkeys-lru"}};
///   record.push_back({"curve", std::move(list)});
using Record = std::vector<Member>;

/// A long list of records of numbers, such as a series. It holds none of them: each is worked out as it is written.
struct Grid {
  std::vector<std::string> names;
  std::size_t rows = 0;
  std::function<double(std::size_t row, std::size_t column)> at;
};

/// What scripts read: the tree that JSON writes whole, and CSV one branch of.
/// Sizes become bytes, durations and instants seconds, and a missing value or NaN null.
class Data {
 public:
  Data() = default;
  Data(std::same_as<bool> auto flag) : value{flag} {}
  Data(std::signed_integral auto number) : value{std::int64_t{number}} {}
  template <std::unsigned_integral Number>
    requires(!std::same_as<Number, bool>)
  Data(Number number) : value{std::uint64_t{number}} {}
  Data(double number) : value{number} {}
  Data(scenarios::Quantity quantity) : value{quantity.value} {}
  Data(Bytes size) : value{size.count} {}
  Data(Duration span) : value{to_seconds(span)} {}
  Data(Instant time) : value{to_seconds(time)} {}
  Data(std::string text) : value{std::move(text)} {}
  Data(std::string_view text) : value{std::string{text}} {}
  Data(const char* text) : value{std::string{text}} {}
  Data(List list) : value{std::move(list)} {}
  Data(Record record) : value{std::move(record)} {}
  Data(Grid grid) : value{std::move(grid)} {}
  template <class Value>
  Data(const std::optional<Value>& maybe) : Data{maybe ? Data(*maybe) : Data()} {}

  std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string, List, Record, Grid> value;
};

}  // namespace evictsim::reports
