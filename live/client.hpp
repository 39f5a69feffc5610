#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "live/connection.hpp"
#include "live/stand_ins.hpp"
#include "sim/request.hpp"

namespace evictsim::live {

/// What the client knows and INFO does not.
struct ClientTally {
  std::int64_t rejected_writes = 0;
  /// Its own checks for a key, which the server counts as reads.
  std::int64_t probe_hits = 0;
  std::int64_t probe_misses = 0;
};

/// Turns requests into the commands that an application would send.
class Client {
 public:
  Client(ServerProcess& server, StandIns& stand_ins);

  /// Runs requests for distinct keys as one pipeline. Returns the cache-aside reads that missed, for the caller to
  /// fill.
  std::vector<sim::Request> run(std::span<const sim::Request> requests);

  [[nodiscard]] Connection& connection() { return connection_; }
  [[nodiscard]] const ClientTally& tally() const { return tally_; }
  /// Puts a SELECT in the pipeline if it takes one.
  void select(int database);
  /// Runs a command after whatever is in the pipeline.
  Reply call(Connection::Words command);

 private:
  enum class Purpose : std::uint8_t { other, read, probe, write };
  /// A reply to come, and the request that it answers.
  struct Awaited {
    Purpose purpose = Purpose::other;
    const sim::Request* request = nullptr;
  };

  void send(Connection::Words command, Awaited awaited);
  void send(const std::vector<std::string>& command, Awaited awaited);
  void collect();

  void begin(const sim::Request& request);
  void write_after_probe(const sim::Request& request, bool exists);
  void set_string(const sim::Request& request, sim::Condition condition);
  void add_elements(const sim::Request& request, std::int64_t first, std::int64_t count);
  void remove_elements(const sim::Request& request);
  void expire(const sim::Request& request);
  [[nodiscard]] std::string key_of(const sim::Request& request);
  [[nodiscard]] std::string ttl_of(const sim::Request& request, bool absolute) const;

  ServerProcess& server_;
  StandIns& stand_ins_;
  Connection connection_;
  double release_;
  int database_ = 0;
  ClientTally tally_;
  std::vector<Awaited> awaited_;
  std::vector<sim::Request> missed_;
  std::vector<std::pair<const sim::Request*, bool>> probed_;
};

}  // namespace evictsim::live
