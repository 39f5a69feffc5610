#include <doctest/doctest.h>

#include <map>
#include <set>

#include "sim/bucket_chain.hpp"
#include "sim/entry.hpp"
#include "sim/eviction_pool.hpp"
#include "tests/sim/test_server.hpp"

namespace evictsim::testing {
namespace {

using namespace sim;

TEST_CASE("an ordered table behaves as a sorted set, even when its hashes crowd into a small range") {
  for (const int narrowing : {0, 3, 12}) {
    Random random{static_cast<std::uint64_t>(narrowing)};
    OrderedTable<TtlEntry> table;
    std::set<Hash> model;
    for (int step = 0; step < 12'000; ++step) {
      const Hash hash = ~(scramble(scale_to(random(), 6000) + 1) >> narrowing) & ~Hash{1};
      TtlEntry* slot = table.find(hash);
      REQUIRE((slot != nullptr) == model.contains(hash));
      if (slot == nullptr) {
        table.insert({.hash = hash});
        model.insert(hash);
      } else if (step % 3 == 0) {
        table.erase(*slot);
        model.erase(hash);
      }
    }
    std::vector<Hash> walked;
    table.for_each([&](const TtlEntry& slot) { walked.push_back(slot.hash); });
    CHECK(std::ranges::equal(walked, model));
  }
}

TEST_CASE("an ordered table keeps its keys as it grows over many huge pages and is packed again") {
  constexpr std::uint64_t keys = 400'000;
  const auto hash_of = [](std::uint64_t number) { return scramble(number + 1) & ~Hash{1}; };
  OrderedTable<TtlEntry> table;
  for (std::uint64_t number = 0; number < keys; ++number) table.insert({hash_of(number), number});
  const OrderedTable<TtlEntry> copy = table;
  for (std::uint64_t number = 1000; number < keys; ++number) table.erase(*table.find(hash_of(number)));
  table.pack_if_sparse();
  std::uint64_t intact = 0;
  for (const OrderedTable<TtlEntry>* each : {&std::as_const(table), &copy})
    each->for_each([&](const TtlEntry& slot) {
      intact += slot.hash == hash_of(slot.traits) && each->find(slot.hash) == &slot ? 1 : 0;
    });
  CHECK(intact == keys + 1000);
}

struct Chains {
  Hash within = 0;
  std::map<Hash, int> arrivals;

  [[nodiscard]] bool share_one(std::uint8_t /*database*/, Hash a, Hash b) const { return (a ^ b) <= within; }
  [[nodiscard]] bool is_newer(std::uint8_t /*database*/, Hash hash, Hash than) const {
    return arrivals.at(hash) > arrivals.at(than);
  }
};

TEST_CASE("the pool keeps the 16 best offers, and gives up the earlier of equals first") {
  Random random{1};
  EvictionPool pool;
  std::vector<Entry> model;  // Best first.
  Hash next_hash = 0;
  for (int round = 0; round < 3000; ++round) {
    const Chains own_chains;
    std::vector<Entry> offers(1 + scale_to(random(), 7));
    pool.prepare(offers.size(), own_chains);
    EvictionPool::Contest contest{pool};
    for (Entry& offer : offers) {
      offer = {.hash = next_hash += 2, .stamp = static_cast<std::uint32_t>(scale_to(random(), 6))};
      contest.offer({offer.hash}, offer.stamp);
      model.push_back(offer);
    }
    std::ranges::stable_sort(model, std::greater{}, &Entry::stamp);
    model.resize(std::min<std::size_t>(model.size(), 16));
    for (std::uint64_t taken = scale_to(random(), 5); taken > 0 && !model.empty(); --taken) {
      REQUIRE(pool.redeem(contest.take_best(), own_chains).hash == model.front().hash);
      model.erase(model.begin());
    }
  }
}

TEST_CASE("of equals in one chain, the pool gives up the newest first") {
  const Chains chains_of_16{.within = 15, .arrivals = {{2, 5}, {4, 9}, {6, 7}, {16, 99}}};
  EvictionPool pool;
  pool.prepare(4, chains_of_16);
  EvictionPool::Contest contest{pool};
  for (const auto& [hash, arrival] : chains_of_16.arrivals) contest.offer({hash}, 1);
  for (const Hash hash : {4, 6, 2, 16}) CHECK(pool.redeem(contest.take_best(), chains_of_16).hash == hash);
  CHECK(contest.take_best() == EvictionPool::no_ticket);
}

TEST_CASE("the pool's last offer does not tie with the blank that follows it") {
  const Chains one_chain{.within = no_hash, .arrivals = {{2, 0}, {no_hash, 1}}};
  EvictionPool pool;
  pool.prepare(1, one_chain);
  EvictionPool::Contest contest{pool};
  contest.offer({2}, 0);
  CHECK(pool.redeem(contest.take_best(), one_chain).hash == 2);
}

TEST_CASE("a bucket chain fills a hole from its last bucket, and frees that when one key is left in it") {
  BucketChain chain;
  for (std::uint32_t place = 0; place < 8; ++place) REQUIRE(chain.take() == place);
  CHECK(chain.overflow_buckets() == 1);
  REQUIRE_FALSE(chain.vacate_in_last_bucket(2));
  const BucketChain::Moves moves = chain.fill_hole(2);
  CHECK(moves.new_place(6) == 2);
  CHECK(moves.new_place(7) == 6);
  CHECK(moves.new_place(3) == 3);
  CHECK(chain.overflow_buckets() == 0);
  REQUIRE(chain.vacate_in_last_bucket(1));
  CHECK(chain.taken() == 0b111'1101);
  CHECK(chain.take() == 1);
}

TEST_CASE("an entry keeps a collection's sizes beside its place") {
  Entry entry;
  entry.set_place(41);
  entry.set_collection({.elements = 2'000'000'000, .element_bytes = 32'767, .field_bytes = 255, .unmoved = 7});
  CHECK(entry.place() == 41);
  CHECK(entry.collection().elements == 2'000'000'000);
  CHECK(entry.collection().element_bytes == 32'767);
  CHECK(entry.collection().field_bytes == 255);
  CHECK(entry.collection().unmoved == 7);
  entry.set_collection({.elements = 1, .element_bytes = 10'000'000});
  CHECK(entry.collection().element_bytes == 10'000'000 / 512 * 512);
}

TEST_CASE("a histogram's quantiles are within its bins' width") {
  Histogram histogram;
  for (int value = 1; value <= 10'000; ++value) histogram.add(value * 1us);
  CHECK(to_seconds(histogram.quantile(0.5)) == doctest::Approx(0.005).scale(0).epsilon(0.01));
  CHECK(to_seconds(histogram.quantile(0.99)) == doctest::Approx(0.0099).scale(0).epsilon(0.03));
  CHECK(histogram.max() == 10ms);
  CHECK(histogram.count_below(2500us) == doctest::Approx(2500).epsilon(0.01));
}

TEST_CASE("a histogram of seconds keeps short times exactly, and the quantiles of long ones") {
  SecondsHistogram seconds;
  CHECK(seconds.widened().count() == 0);
  for (int value = 0; value < 10'000; ++value) seconds.add(value * 1s);
  const Histogram wide = seconds.widened();
  CHECK(wide.count() == 10'000);
  CHECK(wide.max() == 9999s);
  CHECK(wide.count_below(2500ms) == 3);
  CHECK(to_seconds(wide.quantile(0.5)) == doctest::Approx(5000).epsilon(0.01));
}

TEST_CASE("settings are spelled and refused as the server does") {
  CHECK(parse_memory("1g") == Bytes{1'000'000'000});
  CHECK(parse_memory("1GB") == gibibytes(1));
  CHECK_THROWS_AS((void)parse_memory("1.5gb"), std::invalid_argument);
  CHECK(setup_for("redis-7.2", {{"hz", "9999"}}).config.hz == 500);
  CHECK(setup_for("redis-7.2", {{"Hash-Max-Ziplist-Entries", "9"}}).config.hash_max_listpack_entries == 9);
  CHECK_THROWS_WITH(setup_for("redis-7.2", {{"maxmemory-polcy", "x"}}), doctest::Contains("\"maxmemory-policy\"?"));
  CHECK_THROWS_WITH(setup_for("redis-7.4", {{"maxmemory-samples", "65"}}), doctest::Contains("from 1 to 64"));
  CHECK_THROWS_WITH(setup_for("redis-5.0", {{"active-expire-effort", "2"}}),
                    "redis-5.0 has no setting active-expire-effort");
  CHECK_THROWS_WITH(setup_for("valkey-9.1", {{"maxmemory-policy", "allkeys-lrm"}}),
                    doctest::Contains("no such policy"));
}

}  // namespace
}  // namespace evictsim::testing
