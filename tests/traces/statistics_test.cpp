#include <doctest/doctest.h>

#include <cmath>
#include <utility>

#include "workloads/traces/trace_statistics.hpp"

namespace evictsim::testing {
namespace {

class Scripted : public workloads::RequestSource {
 public:
  explicit Scripted(std::vector<sim::Request> requests) : requests_{std::move(requests)} {}

  std::span<const sim::Request> next_batch() override {
    return std::exchange(is_read_, true) ? std::span<const sim::Request>{} : requests_;
  }
  [[nodiscard]] std::vector<std::string> family_names() const override { return {"first", "second"}; }

 private:
  std::vector<sim::Request> requests_;
  bool is_read_ = false;
};

TEST_CASE("keys that are written at a steady rate have a live set of the rate times the TTL") {
  std::vector<sim::Request> requests;
  for (std::uint64_t key = 0; key < 400'000; ++key) {
    const bool is_rare = key % 1000 == 0;
    requests.push_back(sim::Request{.at = Instant{key * 1ms},
                                    .key = sim::KeyId{key},
                                    .ttl = is_rare ? 0s : 50s,
                                    .value = {.value_bytes = 90},
                                    .key_bytes = 10,
                                    .family = is_rare,
                                    .command = sim::Command::set});
  }
  Scripted source{requests};
  const workloads::TraceStatistics statistics = workloads::measure_trace(source);
  CHECK(statistics.sampled_share < 1);
  CHECK(statistics.total.peak_rate == doctest::Approx(1000));
  CHECK(statistics.total.distinct_keys == doctest::Approx(400'000).epsilon(0.01));
  CHECK(statistics.total.working_set.count == doctest::Approx(40e6).epsilon(0.01));
  CHECK(statistics.total.no_ttl_share == doctest::Approx(0.001));
  CHECK(statistics.families[0].peak_live_set.count == doctest::Approx(5e6).epsilon(0.03));
  CHECK(statistics.families[0].ttl_seconds.quantile(0.5) == doctest::Approx(50));
  CHECK(statistics.families[1].distinct_keys == 400);
  CHECK(statistics.families[1].peak_live_keys == 400);
}

TEST_CASE("the skew of Zipf's law is found, though the sample misses most hot keys") {
  std::vector<sim::Request> requests;
  double top_requests = 0;
  for (std::uint64_t rank = 1; rank <= 300'000; ++rank) {
    const auto count = static_cast<std::size_t>(std::max(1.0, std::round(10'000 * std::pow(rank, -0.8))));
    requests.insert(requests.end(), count, sim::Request{.key = sim::KeyId{rank}});
    top_requests += rank <= 3000 ? static_cast<double>(count) : 0;
  }
  std::vector<sim::Request> mixed;
  mixed.reserve(requests.size());
  for (std::size_t i = 0; i < requests.size(); ++i) mixed.push_back(requests[i * 1'000'003 % requests.size()]);
  Scripted source{mixed};
  const workloads::TrafficStatistics total = workloads::measure_trace(source).total;
  CHECK(*total.zipf_exponent == doctest::Approx(0.8).epsilon(0.02));
  CHECK(total.top_percent_share == doctest::Approx(top_requests / static_cast<double>(mixed.size())).epsilon(0.02));
}

TEST_CASE("a flush ends the lives of its database's keys, and is no key itself") {
  for (const sim::Command flush : {sim::Command::flush_db, sim::Command::flush_all}) {
    // Each second brings 10 keys to database 0, one to database 1, and a flush.
    constexpr std::uint64_t seconds = 1500;
    std::vector<sim::Request> requests;
    for (std::uint64_t key = 0; key < 11 * seconds; ++key) {
      const Instant at{key / 11 * 1s};
      const bool is_last = key % 11 == 10;
      requests.push_back(sim::Request{
          .at = at, .key = sim::KeyId{key}, .family = is_last, .database = is_last, .command = sim::Command::set});
      if (is_last) requests.push_back(sim::Request{.at = at + 900ms, .key = sim::KeyId{UINT64_MAX}, .command = flush});
    }
    Scripted source{requests};
    const workloads::TraceStatistics statistics = workloads::measure_trace(source);
    CHECK(statistics.total.distinct_keys == 11 * seconds);
    CHECK(statistics.families[0].peak_live_keys == 10);
    CHECK(statistics.families[1].peak_live_keys == (flush == sim::Command::flush_all ? 1 : seconds));
  }
}

}  // namespace
}  // namespace evictsim::testing
