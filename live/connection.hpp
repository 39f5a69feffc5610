#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "live/server_process.hpp"
#include "workloads/server_files/info.hpp"

struct redisContext;

namespace evictsim::live {

struct Reply {
  enum class Kind : std::uint8_t { nil, integer, text, error, array };

  Kind kind = Kind::nil;
  std::int64_t integer = 0;
  std::string text;
  std::vector<Reply> elements;
};

/// A client of a server that this program started. If the server dies or hangs, any call throws workloads::InputError.
class Connection {
 public:
  using Words = std::initializer_list<std::string_view>;

  explicit Connection(ServerProcess& server);

  /// Runs a command, and throws if the server refuses it.
  Reply call(Words command);
  /// Runs a command, and returns a refusal as a reply.
  Reply try_call(Words command);
  workloads::InfoReply info() { return workloads::parse_info_reply(call({"INFO"}).text); }

  /// Adds a command to the pipeline, which goes out by the next receive().
  void send(std::span<const std::string_view> command);
  void send(Words command) { send(std::span{command.begin(), command.size()}); }
  /// The oldest reply not yet read; under MONITOR, the next line.
  Reply receive();
  /// Writes bytes as they are, at once.
  void write(std::string_view bytes);
  /// Waits until the server has read all that was written, for bytes that get no reply.
  void await_delivery();

 private:
  /// Repeats `transfer`, a call of send or recv, until it moves some bytes, and returns how many.
  std::size_t persist(const std::function<ssize_t()>& transfer);

  ServerProcess& server_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::string pipeline_;
};

}  // namespace evictsim::live
