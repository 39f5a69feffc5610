#include "live/connection.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <hiredis/hiredis.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "workloads/input_error.hpp"

namespace evictsim::live {
namespace {

constexpr std::string_view stopped_answering = "the server stopped answering";
constexpr std::string_view has_hung = "the server has hung";
constexpr std::size_t largest_pipeline = 1 << 16;

Reply copy_of(const redisReply& raw) {
  switch (raw.type) {
    case REDIS_REPLY_NIL: return {};
    case REDIS_REPLY_INTEGER: return {.kind = Reply::Kind::integer, .integer = raw.integer};
    case REDIS_REPLY_ERROR: return {.kind = Reply::Kind::error, .text = {raw.str, raw.len}};
    case REDIS_REPLY_ARRAY: {
      Reply array{.kind = Reply::Kind::array};
      for (const redisReply* element : std::span{raw.element, raw.elements})
        array.elements.push_back(copy_of(*element));
      return array;
    }
    default: return {.kind = Reply::Kind::text, .text = {raw.str, raw.len}};
  }
}

}  // namespace

Connection::Connection(ServerProcess& server)
    : server_{server}, context_{redisConnectUnix(server.socket().c_str()), redisFree} {
  if (context_ == nullptr || context_->err != 0) server_.fail(stopped_answering);
  fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  redisSetTimeout(context_.get(), {server.patience() / 1s, server.patience() % 1s / 1us});
}

std::size_t Connection::persist(const std::function<ssize_t()>& transfer) {
  while (true) {
    const Duration worked = server_.cpu_time();
    const ssize_t moved = transfer();
    if (moved > 0) return static_cast<std::size_t>(moved);
    if (moved == 0 || (errno != EINTR && errno != EAGAIN)) server_.fail(stopped_answering);
    if (errno == EAGAIN && server_.cpu_time() == worked) server_.fail(has_hung);
  }
}

Reply Connection::call(Words command) {
  Reply reply = try_call(command);
  if (reply.kind == Reply::Kind::error)
    throw workloads::InputError{fmt::format("the real server refused {}", *command.begin()), reply.text};
  return reply;
}

Reply Connection::try_call(Words command) {
  send(command);
  return receive();
}

// hiredis would write with a call that raises SIGPIPE when the server has died, so only its reader is used.
void Connection::send(std::span<const std::string_view> command) {
  const auto announce = [&](char marker, std::size_t count) {
    pipeline_.append(1, marker).append(fmt::format_int{count}.c_str()).append("\r\n");
  };
  announce('*', command.size());
  for (const std::string_view word : command) {
    announce('$', word.size());
    pipeline_.append(word).append("\r\n");
  }
  if (pipeline_.size() > largest_pipeline) write(std::exchange(pipeline_, {}));
}

Reply Connection::receive() {
  write(pipeline_);
  pipeline_.clear();
  void* raw = nullptr;
  while (redisReaderGetReply(context_->reader, &raw) == REDIS_OK && raw == nullptr) {
    std::array<char, largest_pipeline> bytes;
    const std::size_t count = persist([&] { return recv(context_->fd, bytes.data(), bytes.size(), 0); });
    redisReaderFeed(context_->reader, bytes.data(), count);
  }
  if (raw == nullptr) server_.fail(stopped_answering);
  const std::unique_ptr<void, void (*)(void*)> owner{raw, freeReplyObject};
  return copy_of(*static_cast<redisReply*>(raw));
}

void Connection::write(std::string_view bytes) {
  while (!bytes.empty())
    bytes.remove_prefix(persist([&] { return ::send(context_->fd, bytes.data(), bytes.size(), MSG_NOSIGNAL); }));
}

void Connection::await_delivery() {
  constexpr Duration pause = 100us;
  Duration waited{};
  for (int unread = 0; ioctl(context_->fd, TIOCOUTQ, &unread) == 0 && unread > 0;) {
    const Duration worked = server_.cpu_time();
    std::this_thread::sleep_for(pause);
    waited = server_.cpu_time() == worked ? waited + pause : 0s;
    if (waited > server_.patience()) server_.fail(has_hung);
  }
}

}  // namespace evictsim::live
