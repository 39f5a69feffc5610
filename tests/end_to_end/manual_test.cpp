#include <doctest/doctest.h>

#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

std::string completions_of(const std::string& line) {
  return shell("source <(evictsim docs bash); COMP_WORDS=(" + line +
               "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _evictsim; echo -n ${COMPREPLY[*]}")
      .out;
}

}  // namespace

TEST_CASE("docs/reference.md is current") {
  const Finished difference = shell("evictsim docs reference | diff - '" EVICTSIM_SOURCE_FOLDER "/docs/reference.md'");
  CHECK_MESSAGE(difference.status == 0, "run: evictsim docs reference -o docs/reference.md\n", difference.out);
}

TEST_CASE("bash completes commands, scenarios, flags and their values") {
  CHECK(completions_of("evictsim ru") == "run");
  CHECK(completions_of("evictsim run zi") == "zipf");
  CHECK(completions_of("evictsim run --maxmemory-p") == "--maxmemory-policy");
  CHECK(completions_of("evictsim run --server valkey-9") == "valkey-9.1");
}

TEST_CASE("every command has a worked example in its help and a part in the man page") {
  const Finished missing = shell(R"(source <(evictsim docs bash); COMP_WORDS=(evictsim ""); COMP_CWORD=1; _evictsim
    evictsim docs man -o page && ((${#COMPREPLY[@]} > 2)) || exit 1
    for name in "${COMPREPLY[@]}"; do
      evictsim $name --help | grep -A99 ^Examples | grep -c "evictsim $name" >/dev/null || echo "help $name"
      grep -q "^\.SS .*evictsim $name" page || echo "man $name"
    done)");
  CHECK(missing.status == 0);
  CHECK(missing.out == "");
}

}  // namespace evictsim::testing
