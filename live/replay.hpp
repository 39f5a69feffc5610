#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "live/client.hpp"
#include "live/observation.hpp"
#include "sim/setup.hpp"

namespace evictsim::live {

/// Throws workloads::InputError, naming the first part of `setup` that one real server cannot play.
void check_replayable(const sim::Setup& setup);

/// What sim::Simulation models, done on a real server. Failures throw workloads::InputError.
class Replay {
 public:
  Replay(const std::filesystem::path& binary, sim::Setup setup, std::span<const sim::StoredKey> snapshot = {});

  /// Takes requests in time order. The last few may wait for the next call of any member.
  void serve(std::span<const sim::Request> batch);
  /// Lets time pass up to `time`, and reads INFO.
  [[nodiscard]] Observation read(Instant time);
  /// What OBJECT and PTTL say of a live key; its size is left at zero. The server counts these as reads.
  [[nodiscard]] std::optional<sim::KeyState> inspect(sim::KeyId key, std::size_t key_bytes, int database = 0);

  [[nodiscard]] ServerProcess& server() { return server_; }

 private:
  /// `step` runs with the server at that time, after every earlier request.
  void schedule(Instant at, std::function<void(Instant)> step);
  void run_agenda_until(Instant time);
  void enqueue(const sim::Request& request);
  void flush();
  /// A key that has to be filled twice in quick succession shows that pipelines distort the run.
  void note_fills(std::span<const sim::Request> fills);

  void apply(const sim::ChangeSettings& change, Instant at);
  void apply(const sim::Flush& emptied, Instant at);
  void apply(const sim::ScanSweep& sweep, Instant at) { scan(sweep, at, 0, "0"); }
  void apply(const sim::ClientBuffers& buffers, Instant at);
  void apply(const sim::Fork& fork, Instant at);
  void apply(const sim::Restart& restart, Instant at);
  void apply(const sim::Failover& /*failover*/, Instant /*at*/) {}  // check_replayable() refuses it.
  void scan(const sim::ScanSweep& sweep, Instant at, int database, const std::string& cursor);

  [[nodiscard]] Observation observe();

  sim::Setup setup_;
  StandIns stand_ins_;
  ServerProcess server_;
  std::optional<Client> client_;
  std::optional<Connection> hoarder_;  ///< The client whose buffers hold memory.

  std::multimap<Instant, std::function<void()>> agenda_;  ///< Events, their later steps, and delayed fills.
  std::vector<sim::Request> pipeline_;
  std::int64_t pipeline_bytes_ = 0;
  std::int64_t sent_ = 0;  ///< Requests.
  std::int64_t single_until_ = 0;
  struct Fill {
    sim::KeyId key;
    std::int64_t sent;
  };
  std::deque<Fill> recent_fills_;

  Instant up_at_;
  Observation carried_;  ///< What the running server's INFO lacks: earlier lives, and requests while it was down.
};

}  // namespace evictsim::live
