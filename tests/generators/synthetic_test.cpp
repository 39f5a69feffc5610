#include "workloads/generators/synthetic.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "workloads/generators/request_maker.hpp"

namespace evictsim::workloads {
namespace {

using sim::Request;
using Requests = std::vector<Request>;

Requests all_of(SyntheticWorkload workload) {
  const auto source = generate(std::move(workload));
  Requests requests;
  for (auto batch = source->next_batch(); !batch.empty(); batch = source->next_batch()) requests.append_range(batch);
  return requests;
}

Requests all_of(const Family& family, Duration duration) {
  return all_of({.families = {family}, .end = time_zero + duration});
}

/// From 1.
std::int64_t rank_of(const Request& request, const Family& family) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(request.key) -
                                   static_cast<std::uint64_t>(synthetic_key(family, 1))) +
         1;
}

/// Within four standard errors.
void check_share(const Requests& requests, double expected, auto holds) {
  const auto count = static_cast<double>(requests.size());
  const double share = static_cast<double>(std::ranges::count_if(requests, holds)) / count;
  CAPTURE(share);
  CAPTURE(expected);
  CHECK(std::abs(share - expected) <= 4 * std::sqrt(expected * (1 - expected) / count));
}

/// The sum of 1 / r^exponent up to `ranks`: term by term at first, then by the midpoint rule.
double zipf_mass(double ranks, double exponent) {
  constexpr int summed = 1000;
  double mass = 0;
  for (int rank = 1; rank <= std::min<double>(ranks, summed); ++rank) mass += std::pow(rank, -exponent);
  const auto integral = [&](double x) {
    return exponent == 1 ? std::log(x) : std::pow(x, 1 - exponent) / (1 - exponent);
  };
  return ranks <= summed ? mass : mass + integral(ranks + 0.5) - integral(summed + 0.5);
}

}  // namespace

TEST_CASE("Zipf ranks follow the law, for any exponent and up to billions of keys") {
  for (const std::int64_t keys : {1000L, 10'000'000'000L}) {
    for (const double exponent : {0.0, 0.5, 0.9, 1.0, 2.5}) {
      CAPTURE(keys);
      CAPTURE(exponent);
      const Family family{.name = "a", .keys = keys, .popularity = Zipf{exponent}, .rate = 50'000};
      const Requests requests = all_of(family, 1s);
      for (const std::int64_t top : {1L, 10L, 333L, keys / 3, keys})
        check_share(requests,
                    zipf_mass(static_cast<double>(top), exponent) / zipf_mass(static_cast<double>(keys), exponent),
                    [&](const Request& request) { return rank_of(request, family) <= top; });
    }
  }
}

TEST_CASE("a hot set takes its share of the requests") {
  const Family family{.name = "a", .keys = 1000, .popularity = Tiers{{0.01, 0.5}, {0.09, 0.3}}, .rate = 20'000};
  const Requests requests = all_of(family, 1s);
  for (const auto& tier : {std::pair{5, 0.25}, {10, 0.5}, {100, 0.8}, {550, 0.9}, {1000, 1.0}})
    check_share(requests, tier.second, [&](const Request& request) { return rank_of(request, family) <= tier.first; });
}

TEST_CASE("unique keys never repeat, and a scan goes round in order") {
  Family family{
      .name = "a", .keys = 30, .popularity = Unique{}, .rate = 100, .arrivals = Arrivals::even, .preload = true};
  std::set<sim::KeyId> keys;
  for (const Request& request : all_of(family, 1s)) keys.insert(request.key);
  CHECK(keys.size() == 130);

  family.popularity = Sequential{};
  const Requests scan = all_of(family, 1s);
  for (std::int64_t turn = 0; turn < std::ssize(scan); ++turn) CHECK(rank_of(scan[turn], family) == turn % 30 + 1);
}

TEST_CASE("drift moves the hot keys at its pace") {
  const Family family{.name = "a", .keys = 1, .drift = 4, .rate = 1, .arrivals = Arrivals::even};
  const Requests requests = all_of(family, 10s);
  CHECK(rank_of(requests[0], family) - rank_of(requests[9], family) == 36);
}

TEST_CASE("Poisson gaps are exponential") {
  const Requests requests = all_of({.name = "a", .keys = 1, .rate = 1000}, 50s);
  CHECK(std::abs(static_cast<double>(requests.size()) - 50'000) < 4 * std::sqrt(50'000));
  for (const double gaps : {0.1, 1.0, 4.0})
    check_share(requests, std::exp(-gaps), [&](const Request& request) {
      return &request != requests.data() && to_milliseconds(request.at - (&request - 1)->at) > gaps;
    });
}

TEST_CASE("even arrivals keep to their start, end and bursts exactly") {
  const Family family{.name = "a",
                      .keys = 1,
                      .rate = 600,
                      .arrivals = Arrivals::even,
                      .start = time_zero + 1s,
                      .end = time_zero + 11s,
                      .bursts = {{.at = time_zero + 2s, .lasts = 1s, .factor = 3, .every = 5s}}};
  std::map<std::int64_t, int> per_second;
  for (const Request& request : all_of(family, 20s)) ++per_second[(request.at - time_zero) / 1s];
  CHECK(per_second.size() == 10);
  for (int second = 1; second < 11; ++second) CHECK(per_second[second] == (second % 5 == 2 ? 1800 : 600));
}

TEST_CASE("a daily cycle is a cosine around the mean rate") {
  const Family family{
      .name = "a", .keys = 1, .rate = 0.5, .daily = DailyCycle{.swing = 0.8, .peak_at = time_zero + 6h}};
  check_share(all_of(family, 24h), 0.5 + 0.8 / std::numbers::pi,
              [](const Request& request) { return request.at < time_zero + 12h; });
}

TEST_CASE("sizes follow their distribution, and a key keeps its own") {
  Family family{.name = "a", .popularity = Unique{}, .rate = 40'000};
  const auto check_below = [&](const Distribution& sizes, std::uint32_t limit, double expected) {
    family.value_size = sizes;
    check_share(all_of(family, 1s), expected,
                [&](const Request& request) { return request.value.value_bytes < limit; });
  };
  check_below(Between{1000, 5000}, 2000, 0.25);
  check_below(std::vector<Choice>{{10, 3}, {20, 0}, {900, 1}}, 21, 0.75);
  check_below(LogNormal{.median = 1000, .sigma = 1}, 2718, 0.8413);
  check_below(LogNormal{.median = 1000, .sigma = 1}, 20'086, 0.99865);

  family.keys = 50;
  family.popularity = Zipf{};
  std::set<std::pair<sim::KeyId, std::uint32_t>> sized_keys;
  for (const Request& request : all_of(family, 100ms)) sized_keys.emplace(request.key, request.value.value_bytes);
  CHECK(sized_keys.size() == 50);
}

TEST_CASE("jitter spreads a TTL evenly, in the direction asked for") {
  Family family{.name = "a", .keys = 10, .rate = 20'000, .ttl = 3600.0, .ttl_jitter = 0.2};
  const auto check_range = [&](Duration shortest, Duration longest) {
    const Requests requests = all_of(family, 1s);
    check_share(requests, 1, [&](const Request& request) { return request.ttl >= shortest && request.ttl <= longest; });
    check_share(requests, 0.25,
                [&](const Request& request) { return request.ttl < shortest + (longest - shortest) / 4; });
  };
  check_range(2880s, 4320s);
  family.jitter_direction = JitterDirection::shorter;
  check_range(2880s, 3600s);
  family.jitter_direction = JitterDirection::longer;
  family.ttl_jitter = Duration{40s};
  check_range(3600s, 3640s);
}

TEST_CASE("keys share a deadline until it passes, and some have no TTL") {
  const Family family{
      .name = "a", .popularity = Unique{}, .rate = 5000, .ttl = 60.0, .no_ttl_share = 0.3, .expire_at = time_zero + 1s};
  const Requests requests = all_of(family, 2s);
  check_share(requests, 0.3, [](const Request& request) { return request.ttl == 0s; });
  check_share(requests, 0.35, [](const Request& request) {
    return request.fixed_deadline && request.at + request.ttl == time_zero + 1s;
  });
  check_share(requests, 0.35, [](const Request& request) { return request.ttl == 60s && !request.fixed_deadline; });
}

TEST_CASE("a mix sends each operation in proportion") {
  const Family family{.name = "a",
                      .keys = 1,
                      .rate = 20'000,
                      .mix = {{"get", 5}, {"touch", 2}, {"push", 3}},
                      .type = sim::ValueType::list,
                      .elements = 70.0,
                      .push_elements = 4};
  const Requests requests = all_of(family, 1s);
  check_share(requests, 0.5, [](const Request& request) { return request.fill && request.value.elements == 70; });
  check_share(requests, 0.7, [](const Request& request) { return request.command == sim::Command::get; });
  check_share(requests, 0.3, [](const Request& request) {
    return request.command == sim::Command::append && request.value.elements == 4;
  });
}

TEST_CASE("families interleave in time order, each just as it would be alone") {
  SyntheticWorkload workload{.end = time_zero + 10s};
  for (int index = 0; index < 300; ++index)
    workload.families.push_back({.name = std::to_string(index),
                                 .keys = 100,
                                 .popularity = Zipf{1},
                                 .rate = index == 0 ? 2000.0 : 10.0,
                                 .start = time_zero + index * 10ms,
                                 .ttl = 5.0,
                                 .ttl_jitter = 0.1});
  Requests together = all_of(workload);
  CHECK(std::ranges::is_sorted(together, {}, &Request::at));
  std::erase_if(together, [](const Request& request) { return request.family != 0; });
  CHECK((together == all_of(workload.families.front(), 10s)));
}

TEST_CASE("a load writes each key once, at its pace or all at once") {
  const Family family{.name = "a", .keys = 5000};
  const Requests requests =
      all_of({.families = {family},
              .loads = {{.at = time_zero + 1s, .keys = 5000}, {.at = time_zero + 2s, .keys = 300, .rate = 100}},
              .end = time_zero + 1min});
  REQUIRE(requests.size() == 5300);
  CHECK(std::ranges::count_if(
            requests, [](const Request& request) { return request.untimed && request.at == time_zero + 1s; }) == 5000);
  CHECK(rank_of(requests.back(), family) == 300);
  CHECK(requests.back().at == time_zero + 4990ms);
  CHECK(requests.back().command == sim::Command::set);
}

TEST_CASE("traffic to another family's keys is counted under that family") {
  const Family owner{.name = "owner", .keys = 1};
  const Requests requests =
      all_of({.families = {{.name = "reader", .keys = 1, .same_keys_as = "owner", .rate = 100}, owner},
              .end = time_zero + 1s});
  check_share(requests, 1,
              [&](const Request& request) { return request.family == 0 && request.key == synthetic_key(owner, 1); });
}

TEST_CASE("hash tags put keys in their slots") {
  Family family{.name = "a", .keys = 10'000, .rate = 1000, .hash_tags = 3};
  const auto slots = [&] {
    std::set<int> seen;
    for (const Request& request : all_of({.families = {family}, .end = time_zero + 1s, .needs_slots = true}))
      seen.insert(request.slot);
    return seen;
  };
  CHECK(slots().size() == 3);
  family.hash_tag = "123456789";
  CHECK(slots() == std::set{0x31c3});  // The check value of CRC-16/XMODEM.
}

TEST_CASE("a sample has its share of the keys and of the requests, however skewed") {
  const Family family{
      .name = "a", .keys = 6400, .popularity = Zipf{1.5}, .rate = 64'000, .arrivals = Arrivals::even, .preload = true};
  const Requests requests = all_of({.families = {family}, .end = time_zero + 1s, .sampling = 64});
  CHECK(requests.size() == 100 + 1000);
  check_share(requests, 1, [&](const Request& request) { return rank_of(request, family) <= 100; });
}

}  // namespace evictsim::workloads
