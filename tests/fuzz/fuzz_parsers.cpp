// A libFuzzer target for each parser, chosen by --parser=NAME. A parser must accept its input or throw InputError.
#include <algorithm>
#include <array>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <tuple>

#include "scenarios/costs.hpp"
#include "scenarios/fields.hpp"
#include "sim/spelling.hpp"
#include "workloads/dumps/dump_reader.hpp"
#include "workloads/input_error.hpp"
#include "workloads/server_files/config_file.hpp"
#include "workloads/server_files/info.hpp"
#include "workloads/traces/binary_layout.hpp"
#include "workloads/traces/trace.hpp"

namespace evictsim::testing {
namespace {

using workloads::InputFile;

/// Also checks what the engine relies on.
void fuzz_trace(const std::string& bytes) {
  const auto source = workloads::open_trace(InputFile{"fuzz", bytes}, {});
  Instant latest = time_zero;
  for (int batches = 0; batches < 4; ++batches) {  // A row may stand for a million requests.
    const auto batch = source->next_batch();
    [[maybe_unused]] const std::size_t families = source->family_names().size();
    for (const sim::Request& request : batch) {
      assert(request.at >= latest && request.ttl >= 0s && request.family < families);
      assert(request.key_bytes <= sim::max_key_bytes && request.value.value_bytes <= sim::max_value_bytes);
      latest = request.at;
    }
    if (batch.empty()) break;
  }
  std::ignore = source->notes();
}

/// A fuzzer cannot guess checksums, and would test nothing else, so each block gets the right one.
void fuzz_binary(const std::string& bytes) {
  std::string mended = bytes;
  workloads::BlockHeader header;
  std::size_t at = workloads::binary_trace_magic.size() + sizeof workloads::binary_trace_version;
  for (std::uint64_t number = 0; bytes.starts_with(workloads::binary_trace_magic) && at + sizeof header <= bytes.size();
       at += sizeof header + header.size) {
    std::memcpy(&header, &bytes[at], sizeof header);
    header.checksum = workloads::block_checksum(bytes.substr(at + sizeof header, header.size), header.kind, number++);
    std::memcpy(&mended[at], &header, sizeof header);
  }
  fuzz_trace(mended);
}

void fuzz_dump(const std::string& bytes) {
  workloads::Keys keys;
  workloads::DumpReader dump{InputFile{"fuzz", bytes}, keys};
  while (!dump.next_batch().empty()) {
  }
  std::ignore = dump.facts();
}

void fuzz_config(const std::string& bytes) {
  if (sim::lower_case(bytes).contains("include")) return;  // It would open this machine's files.
  std::ignore = workloads::read_config(InputFile{"fuzz", bytes});
}

void fuzz_info(const std::string& bytes) { std::ignore = workloads::read_info(InputFile{"fuzz", bytes}); }
void fuzz_scenario(const std::string& bytes) { std::ignore = scenarios::parse_scenario(bytes, "fuzz"); }
void fuzz_costs(const std::string& bytes) { std::ignore = scenarios::parse_costs(bytes, "fuzz"); }

struct Parser {
  std::string_view name;  ///< Of its folder of seeds.
  void (*parse)(const std::string& bytes);
};

constexpr std::array parsers{Parser{"csv", fuzz_trace},         Parser{"monitor", fuzz_trace},
                             Parser{"binary", fuzz_binary},     Parser{"dump", fuzz_dump},
                             Parser{"info", fuzz_info},         Parser{"config", fuzz_config},
                             Parser{"scenario", fuzz_scenario}, Parser{"costs", fuzz_costs}};

const Parser* chosen_parser = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  for (const std::string_view word : std::span{*words, static_cast<std::size_t>(*count)})
    for (const Parser& parser : parsers)
      if (word == "--parser=" + std::string{parser.name}) chosen_parser = &parser;
  if (chosen_parser != nullptr) return 0;
  std::fputs("usage: fuzz_parsers --parser=NAME [libFuzzer's options] [FOLDER...]\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  try {
    chosen_parser->parse({bytes, size});
  } catch (const workloads::InputError&) {
    return 0;
  }
  return 0;
}

}  // namespace evictsim::testing
