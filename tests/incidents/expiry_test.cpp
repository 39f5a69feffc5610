#include <doctest/doctest.h>

#include "tests/incidents/incident.hpp"

namespace evictsim::testing {
namespace {

constexpr Instant due = time_zero + 20s;

std::int64_t reclaimed_among(std::int64_t long_lived) {
  Script script{server_with("redis-7.2")};
  script.write({.count = long_lived, .ttl = 1h});
  script.write_until({.family = 1, .count = 1000}, due);
  script.wait_until(due + 180s);
  return script.info().counters.expired_keys();
}

std::int64_t keys_held_with(std::vector<sim::Event> events) {
  sim::Setup setup = server_with("redis-7.2");
  setup.events = std::move(events);
  Script script{setup};
  std::int64_t held = 0;
  for (std::int64_t tenth = 0; tenth < 1500; ++tenth) {
    script.wait_until(time_zero + tenth * 100ms);
    script.write({.count = 200, .ttl = 10s, .first = tenth * 200});
    if (tenth >= 1000) held += script.info().gauges.keys;
  }
  return held / 500;
}

}  // namespace

TEST_CASE("expiry runs late behind long TTLs") {
  CHECK(reclaimed_among(0) == 1000);
  CHECK(reclaimed_among(10'000) == 1000);
  // The report's 416 and 43 are one run each, so these allow for chance.
  CHECK(std::abs(reclaimed_among(100'000) - 416) <= 100);
  CHECK(std::abs(reclaimed_among(1'000'000) - 43) <= 22);
}

TEST_CASE("a mass expiry holds replies up for a slow cycle at a time, and costs Valkey less") {
  const auto expiry_cpu = [](std::string_view version, Duration measured_cpu, Duration measured_drain) {
    Script script{server_with(version)};
    script.write_until({.count = 200'000}, due);
    script.wait_until(due);
    const sim::Summary totals = script.probe_until(due + 2 * measured_drain);
    CHECK(to_milliseconds(totals.latency.max()) == doctest::Approx(29).epsilon(0.2));
    CHECK(totals.counters.expired_keys() == 200'000);
    CHECK(is_of_the_order_of(totals.expiry_delay.max(), measured_drain));
    CHECK(is_of_the_order_of(totals.server.expire_cycle_time, measured_cpu));
    return totals.server.expire_cycle_time;
  };
  CHECK(expiry_cpu("valkey-9.1", 188ms, 500ms) < expiry_cpu("redis-7.2", 365ms, 1200ms));
}

TEST_CASE("one big key stalls the server as it expires, unless it is freed lazily") {
  const auto worst_reply = [](std::string_view lazily) {
    sim::Setup setup = server_with("redis-7.2", {{"lazyfree-lazy-expire", lazily}});
    setup.warmup = due - time_zero - 1s;
    Script script{setup};
    script.write_until({.count = 1, .value = {20, 300'000, 10, sim::ValueType::hash}}, due);
    script.wait_until(due);
    const sim::Summary totals = script.probe_until(due + 1s);
    CHECK(totals.counters.expired_keys() == 1);
    return totals.latency.max();
  };
  CHECK(is_of_the_order_of(worst_reply("no"), 109ms));
  CHECK(worst_reply("yes") < 2ms);
}

TEST_CASE("a slow SCAN leaves more dead keys than none, as the expiry cursor trails it over clean buckets") {
  const sim::ScanSweep slow{.keys_per_call = 100, .pause = 100ms, .repeats = true};
  CHECK(keys_held_with({{time_zero + 20s, slow}}) > keys_held_with({}) * 11 / 10);
}

}  // namespace evictsim::testing
