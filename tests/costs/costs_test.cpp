#include "scenarios/costs.hpp"

#include <doctest/doctest.h>

#include "workloads/input_error.hpp"

namespace evictsim::testing {
namespace {

constexpr const char* stored_table = EVICTSIM_SOURCE_FOLDER "/tests/costs/format-1.json";

/// Reads the stored table with one piece of its text replaced.
scenarios::CostFile edited(std::string_view from, std::string_view to) {
  std::string text = scenarios::costs_text(scenarios::load_costs(stored_table));
  return scenarios::parse_costs(text.replace(text.find(from), from.size(), to), "costs.json");
}

}  // namespace

TEST_CASE("a stored table of format 1 opens whole") {
  const scenarios::CostFile file = scenarios::load_costs(stored_table);
  CHECK(file.server == "redis-7.2");
  CHECK(file.hardware == "A test");
  CHECK(file.costs[sim::Work::command] == 1000ns);
  CHECK(file.costs[sim::Work::load_key] == 700ns);
  REQUIRE(file.residuals.size() == 1);
  CHECK(file.residuals[0].measured == 25ms);
  CHECK(file.residuals[0].fitted == 24ms);
}

TEST_CASE("a faulty table is refused with the place and the cause") {
  using doctest::Contains;
  CHECK_THROWS_WITH(edited("\"command\"", "\"comand\""),
                    Contains{R"(/nanoseconds/comand: unknown unit of work; did you mean "command")"});
  CHECK_THROWS_WITH(edited("1000,", "-1,"), Contains{"/nanoseconds/command: expected a number"});
  CHECK_THROWS_WITH(edited("\"command\": 1000,", ""), Contains{"/nanoseconds/command: is missing"});
  CHECK_THROWS_WITH(edited("\"format\": 1", "\"format\": 2"), Contains{"/format: this release reads format 1"});
  CHECK_THROWS_WITH(edited("\"A test\"", "A test"), Contains{"costs.json:4: not valid JSON"});
  CHECK_THROWS_AS(static_cast<void>(scenarios::load_costs("/no/such/file")), workloads::InputError);
}

TEST_CASE("a version with no table of its own borrows the nearest with its kind of hash table, and says so") {
  const auto source_for = [](std::string_view name) {
    return scenarios::default_cost_file(*sim::find_version(name)).server;
  };
  CHECK(source_for("redis-5.0") == "redis-6.2");
  CHECK(source_for("valkey-8.0") == "redis-7.4");
  CHECK(source_for("valkey-9.1") == "valkey-9.1");
  CHECK(scenarios::default_costs_note(*sim::find_version("redis-5.0")).contains("redis-5.0 has no table"));
}

}  // namespace evictsim::testing
