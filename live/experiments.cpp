#include "live/experiments.hpp"

#include "sim/random.hpp"

namespace evictsim::live {
namespace {

// Enough keys to outgrow a processor's caches, as a production server's do.
constexpr std::int64_t many_keys = 300'000;
constexpr std::uint16_t typical_key_bytes = 20;
constexpr sim::ValueShape typical_value{.value_bytes = 150};
constexpr sim::ValueShape short_value{.value_bytes = 16};  // Every version keeps it in the value's header.
constexpr Instant soon = time_zero + 200ms;
constexpr Instant much_later = time_zero + 24h;

void store(Experiment& experiment, std::int64_t count, std::optional<Instant> deadline = {},
           sim::ValueShape value = typical_value) {
  for (std::int64_t added = 0; added < count; ++added) {
    const std::uint64_t number = experiment.keys.size();
    experiment.keys.push_back({.key = sim::KeyId{number},
                               .value = value,
                               .key_bytes = typical_key_bytes,
                               .deadline = deadline,
                               .idle = std::chrono::seconds{sim::scramble(number) % 1000}});
  }
}

/// Requests for keys drawn at random from the first `keys`.
void send_requests(Experiment& experiment, sim::Command command, std::int64_t count, std::uint64_t keys,
                   sim::ValueShape value = typical_value) {
  for (std::int64_t sent = 0; sent < count; ++sent)
    experiment.requests.push_back(sim::Request{.at = soon + sent * 10us,
                                               .key = sim::KeyId{sim::scramble(sent) % keys},
                                               .value = value,
                                               .key_bytes = typical_key_bytes,
                                               .command = command});
}

void configure(Experiment& experiment, std::string_view name, std::string_view value) {
  sim::apply_setting(experiment.setup.config, *experiment.setup.version, name, value);
}

void evict_in_bulk(Experiment& experiment, std::string_view policy, std::int64_t samples, Bytes limit,
                   sim::ValueShape value = typical_value) {
  store(experiment, many_keys, {}, value);
  configure(experiment, "maxmemory", "1gb");
  configure(experiment, "maxmemory-policy", policy);
  experiment.setup.config.maxmemory_samples = samples;
  sim::Config lowered = experiment.setup.config;
  lowered.maxmemory = limit;
  experiment.setup.events = {{soon, sim::ChangeSettings{lowered}}};
}

void free_big_keys(Experiment& experiment, sim::ValueType type) {
  configure(experiment, "lazyfree-lazy-expire", "no");
  store(experiment, 1, soon, {.value_bytes = 20, .elements = many_keys, .field_bytes = 10, .type = type});
}

/// A sweep that finds nothing dead, in every database so that it is most of a tick's work.
void sweep_live_keys(Experiment& experiment, std::int64_t survivors_in_four) {
  for (std::int64_t key = 0; key < 250'000; ++key)
    store(experiment, 1, key / 16 % 4 < survivors_in_four ? much_later : soon);
  for (sim::StoredKey& key : experiment.keys) key.database = static_cast<std::uint8_t>(std::uint64_t(key.key) % 16);
  if (experiment.setup.version->has_expire_effort) configure(experiment, "active-expire-effort", "10");
  experiment.start = time_zero + 10s;
  experiment.end = time_zero + 40s;
}

}  // namespace

std::vector<ExperimentRecipe> experiment_recipes() {
  using sim::Command;
  return {
      {"idle", [](Experiment& e) { e.end = time_zero + 200s; }},
      {"reads",
       [](Experiment& e) {
         store(e, many_keys);
         send_requests(e, Command::get, 60'000, many_keys * 2);
       }},
      {"writes",
       [](Experiment& e) {
         store(e, many_keys);
         send_requests(e, Command::set, 60'000, many_keys * 2);
       }},
      {"writes of 24 KB", [](Experiment& e) { send_requests(e, Command::set, 4000, 1000, {.value_bytes = 24 << 10}); }},
      {"table growth",
       [](Experiment& e) {
         // The last few writes fill the table, so nearly all of the rehash is left to the background ticks.
         constexpr std::int64_t stored = 200'000;
         const std::int64_t capacity = e.setup.version->table == sim::TableKind::bucketed ? 7 << 15 : 1 << 18;
         store(e, stored);
         send_requests(e, Command::set, capacity - stored + 100, std::uint64_t{1} << 60);
         e.start = e.requests.back().at - 2ms;
         e.end = time_zero + 10s;
       }},
      {"sweep of a full table", [](Experiment& e) { sweep_live_keys(e, 4); }},
      {"sweep of a thin table", [](Experiment& e) { sweep_live_keys(e, 1); }},
      {"mass expiry",
       [](Experiment& e) {
         store(e, many_keys, soon);
         e.end = time_zero + 5s;
       }},
      {"mass expiry of short values",
       [](Experiment& e) {
         store(e, many_keys, soon, short_value);
         e.end = time_zero + 5s;
       }},
      {"expiry of three keys in five",
       [](Experiment& e) {
         for (std::int64_t key = 0; key < many_keys; ++key) store(e, 1, key % 5 < 3 ? soon : much_later);
         e.end = time_zero + 5s;
       }},
      {"eviction with 5 samples", [](Experiment& e) { evict_in_bulk(e, "allkeys-lru", 5, mebibytes(32)); }},
      {"eviction of short values",
       [](Experiment& e) { evict_in_bulk(e, "allkeys-lru", 5, mebibytes(12), short_value); }},
      {"eviction with 20 samples", [](Experiment& e) { evict_in_bulk(e, "allkeys-lru", 20, mebibytes(44)); }},
      {"random eviction", [](Experiment& e) { evict_in_bulk(e, "allkeys-random", 5, mebibytes(32)); }},
      {"expiry of a big hash", [](Experiment& e) { free_big_keys(e, sim::ValueType::hash); }},
      {"flush",
       [](Experiment& e) {
         store(e, many_keys);
         e.setup.config.lazyfree_lazy_user_flush = false;
         e.setup.events = {{soon, sim::Flush{}}};
       }},
      {"fork",
       [](Experiment& e) {
         store(e, 30'000, {}, {.value_bytes = 4000});
         e.setup.events = {{soon, sim::Fork{.lasts = 100ms}}};
         e.end = soon + 50ms;
       }},
      {"restart from a dump",
       [](Experiment& e) {
         store(e, many_keys);
         e.setup.events = {{soon, sim::Restart{}}};
       }},
  };
}

}  // namespace evictsim::live
