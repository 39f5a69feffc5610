#include "sim/admissions.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace evictsim::sim {
namespace {

constexpr Request small_write{.value = {.value_bytes = 100}};
constexpr Request large_write{.value = {.value_bytes = 1000}};
constexpr Request larger_write{.value = {.value_bytes = 2000}};

/// Each millisecond of ten seconds, from `start`, has a write. The first of every `every` is admitted.
void note_writes(Admissions& admissions, const Request& write, Duration start, int every) {
  for (int tick = 0; tick < 10'000; ++tick) admissions.note(Instant{start + 1ms * tick}, write, tick % every == 0);
}

double chance_out(const Admissions& admissions, const Request& write, std::uint32_t writes, Duration from,
                  Duration to) {
  return admissions.chance_all_refused(writes, Admissions::size_class_of(write.value), Instant{from}, Instant{to})
      .value();
}

}  // namespace

TEST_CASE("each write of a key has the chance that others of its size had at the time, on any node") {
  Admissions node;
  Admissions other_node;
  note_writes(node, small_write, 10s, 2);
  note_writes(node, large_write, 10s, 10);
  note_writes(other_node, small_write, 100s, 5);
  node.add(other_node);
  CHECK(chance_out(node, small_write, 3, 12s, 18s) == doctest::Approx(std::pow(0.5, 3)).epsilon(0.01));
  CHECK(chance_out(node, large_write, 3, 12s, 18s) == doctest::Approx(std::pow(0.9, 3)).epsilon(0.01));
  CHECK(chance_out(node, small_write, 3, 102s, 108s) == doctest::Approx(std::pow(0.8, 3)).epsilon(0.01));
  CHECK(chance_out(node, larger_write, 1, 12s, 18s) == doctest::Approx(0.9).epsilon(0.01));
  CHECK(chance_out(node, large_write, 3, 9s, 18s) == 0);  // Nothing had been refused yet.
}

TEST_CASE("where only the expiry cycle makes room, a key that asks all the time waits for the next") {
  Admissions admissions;
  admissions.note(time_zero, small_write, false);
  for (int tick = 0; tick < 10'000; ++tick) {
    if (tick % 100 == 0) admissions.note_sweep(100ms);
    admissions.note(Instant{1ms * tick}, small_write, tick % 100 < 10);
  }
  // It stays out for 30 ms if it starts in the first 60 of the 90 ms for which the server is full.
  CHECK(chance_out(admissions, small_write, 1000, 5s, 5030ms) == doctest::Approx(0.6).epsilon(0.03));
  CHECK(chance_out(admissions, small_write, 1000, 5s, 5100ms) < 0.001);
}

}  // namespace evictsim::sim
