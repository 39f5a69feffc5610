#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace evictsim::live {

/// Passes on the result of a system call, and throws if it failed.
template <class Result>
Result checked(Result result, const char* action) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), action};
  return result;
}

/// A file descriptor that closes itself.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_{number} {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

}  // namespace evictsim::live
