#include <doctest/doctest.h>

#include <cmath>

#include "scenarios/least_squares.hpp"
#include "scenarios/studies/fit/population.hpp"
#include "workloads/dumps/deadline_calendar.hpp"

namespace evictsim::scenarios::fitting {

using doctest::Approx;

TEST_CASE("with a TTL alone, a key is resident for the TTL out of each TTL and wait") {
  const Residence key{0.2, {}, 30, {}};
  CHECK(key.resident() == Approx(30.0 / 35));
  CHECK(key.misses() == Approx(1.0 / 35));
  CHECK(key.expiries() == Approx(1.0 / 35));
  CHECK(key.touched_with_left_between(29.999, 30) == Approx((1 - std::exp(-6)) / 0.2 / 35).epsilon(0.001));
}

TEST_CASE("under exact LRU, a key is resident if it was asked for within the eviction age") {
  const Residence key{0.1, {}, endless, {.safe_for = 8, .hazard = 1e9}};
  CHECK(key.resident() == Approx(1 - std::exp(-0.8)));
  CHECK(key.idle_between(2, 5) == Approx(std::exp(-0.2) - std::exp(-0.5)));
}

TEST_CASE("random eviction and deletions compete with the requests that bring a key back") {
  CHECK(Residence{3, {}, endless, {.safe_for = 0, .hazard = 1}}.resident() == Approx(0.75));
  CHECK(Residence{3, {.reads = 0.7, .writes = 0.2}, endless, {}}.resident() == Approx(0.9));
}

TEST_CASE("classes of keys follow Zipf's law") {
  double harmonic = 0;
  for (int rank = 1; rank <= 5000; ++rank) harmonic += std::pow(rank, -0.8);
  CHECK(zipf_classes(5000, 0.8, 100).front().rate == Approx(100 / harmonic).epsilon(0.001));
}

TEST_CASE("least squares keeps weights from going below zero, and finds a curve's parameters") {
  // Unconstrained, the answer is 2 and -1. With the second at zero, the first is the mean of 2 and 1.
  const std::vector<double> weights = non_negative_least_squares({{1, 0}, {1, 1}}, {2, 1});
  CHECK(weights[0] == Approx(1.5));
  CHECK(weights[1] == 0);
  const auto errors = [](const std::vector<double>& p) {
    return std::vector{p[0] * std::exp(p[1]) - 6, p[0] * std::exp(2 * p[1]) - 12};
  };
  CHECK(least_squares(errors, {1, 1})[0] == Approx(3).epsilon(0.001));
}

TEST_CASE("deadlines that crowd into a moment are a cliff, and evenly spread or short ones are not") {
  workloads::DeadlineCalendar calendar;
  for (int key = 0; key < 36'000; ++key) calendar.add(time_zero + key * 100ms);
  for (int key = 0; key < 5000; ++key) calendar.add(time_zero + key * 1ms);
  CHECK(calendar.cliffs(1000).empty());

  for (int key = 0; key < 2000; ++key) calendar.add(time_zero + 1000s);
  for (int key = 0; key < 3000; ++key) calendar.add(time_zero + 24h * 30 + key * 10ms);
  const auto cliffs = calendar.cliffs(1000);
  REQUIRE(cliffs.size() == 2);
  CHECK(cliffs[0].keys == 3000);
  CHECK(cliffs[0].at == time_zero + 24h * 30);
  CHECK(cliffs[1].at == time_zero + 1000s);
}

}  // namespace evictsim::scenarios::fitting
