#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/commands.hpp"
#include "sim/eviction.hpp"
#include "sim/expiry.hpp"
#include "sim/instruction_set.hpp"
#include "sim/operations.hpp"
#include "sim/store.hpp"

namespace evictsim::sim {

/// One primary's event loop: requests, and the timers that fall due between them.
class Server {
 public:
  /// `setup` must outlive the server.
  Server(const Setup& setup, int node);

  [[nodiscard]] Store& store() { return store_; }

  void load(std::span<const StoredKey> keys);
  void finish_loading();

  /// `next_uses` is empty, or as long as `batch`.
  void serve(std::span<const Request> batch, std::span<const std::uint32_t> next_uses);
  /// Runs the timers that are due up to and including `time`.
  void advance_to(Instant time);

 private:
  // How far ahead the loop fetches a request, fetches its slots, and searches them.
  static constexpr std::size_t stream_distance = 64;
  static constexpr std::size_t prefetch_distance = 16;
  static constexpr std::size_t probe_distance = 3;

  struct Lookahead {
    Hash hash = 0;
    Database* database = nullptr;
    std::size_t position = 0;  // Found a few requests early, once its slots are in cache.
  };

  /// Takes notes on a coming request, and has the processor fetch what it will need.
  void look_ahead(const Request& request, Lookahead& notes);
  template <Watch Watching>
  EVICTSIM_HOT_LOOP void run_batch(std::span<const Request> batch, const std::uint32_t* next_uses);
  template <Watch Watching>
  void run_request(const Request& request, const Lookahead& notes);
  /// For a request that breaks the promise of Watch::none, or finds a timer due.
  [[gnu::noinline]] void run_unusual(const Request& request, const Lookahead& notes);
  [[gnu::noinline]] void preload(const Request& request, const Lookahead& notes);
  [[gnu::noinline]] void make_known(std::uint16_t family, std::uint8_t database);
  /// What the loop does before a request that it could start at `time`. False if the server is down.
  [[gnu::noinline]] bool wake_up(const Request& request, Instant time);
  void run(const Timer& timer, Instant horizon);

  void apply(const ChangeSettings& event, std::size_t number);
  void apply(const Flush& event, std::size_t number);
  void apply(const ScanSweep& event, std::size_t number);
  void apply(const ClientBuffers& event, std::size_t number);
  void apply(const Fork& event, std::size_t number);
  void apply(const Restart& event, std::size_t number);
  void apply(const Failover& event, std::size_t number);
  void set_child_running(bool running);
  void become_new_process();

  Store store_;
  Evictor evictor_;
  Commands commands_;
  Expirer expirer_;
  std::vector<Lookahead> lookahead_;
  std::uint16_t known_families_ = 0;
  std::uint16_t known_databases_ = 0;
  Instant last_arrival_ = Instant::min();
  Instant down_until_ = Instant::min();
  Instant child_ends_;
  std::vector<ScanPosition> scans_;  // By event.
};

}  // namespace evictsim::sim
