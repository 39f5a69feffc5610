#include <fmt/compile.h>

#include <cctype>
#include <utility>

#include "workloads/input_error.hpp"
#include "workloads/request_names.hpp"
#include "workloads/traces/trace_writer.hpp"

namespace evictsim::workloads {
namespace {

std::string_view op_name(const sim::Request& request) {
  if (request.command == sim::Command::set && request.condition == sim::Condition::if_absent) return "set_nx";
  if (request.condition == sim::Condition::if_present) {
    if (request.command == sim::Command::set) return request.keep_ttl ? "set_xx_keepttl" : "set_xx";
    if (request.command == sim::Command::update) return "update_xx";
    if (request.command == sim::Command::append) return "append_xx";
  }
  return request.command == sim::Command::set && request.keep_ttl ? "set_keepttl"
                                                                  : command_names[std::to_underlying(request.command)];
}

/// Exactly, and without trailing zeros.
char* put_seconds(char* to, Duration span) {
  to = fmt::format_to(to, FMT_COMPILE("{}"), span / 1s);
  if (span % 1s == 0s) return to;
  char* const point = to;
  to = fmt::format_to(to, FMT_COMPILE("{}"), (span % 1s + 1s).count());
  *point = '.';
  while (to[-1] == '0') --to;
  return to;
}

class CsvWriter : public TraceWriter {
 public:
  CsvWriter(ByteSink sink, Duration unix_time_at_zero)
      : sink_{std::move(sink)}, unix_time_at_zero_{unix_time_at_zero} {}

  void name_families(const std::vector<std::string>& names) override {
    while (prefixes_.size() < names.size()) {
      std::string prefix = names[prefixes_.size()].substr(0, max_prefix_bytes);
      // So that the cell needs no quotes, and no spreadsheet takes it for a formula.
      for (char& c : prefix)
        if (std::isalnum(static_cast<unsigned char>(c)) == 0 &&
            (&c == prefix.data() || !std::string_view{":-./"}.contains(c)))
          c = '_';
      prefixes_.push_back(std::move(prefix));
    }
  }

  void write(std::span<const sim::StoredKey> /*keys*/) override {
    throw InputError{"--format", "CSV has no place for a dump's keys; write the binary format"};
  }

  void write(std::span<const sim::Request> requests) override {
    std::array<char, max_prefix_bytes + 200> row{};
    for (const sim::Request& request : requests) text_.append(row.data(), put_row(row.data(), request));
    sink_(text_);
    text_.clear();
  }

  void finish(const std::vector<std::string>& /*notes*/) override { sink_(text_); }

 private:
  static constexpr std::size_t max_prefix_bytes = 200;

  char* put_row(char* to, const sim::Request& request) const {
    const sim::ValueShape& value = request.value;
    to = put_seconds(to, request.at - time_zero + unix_time_at_zero_);
    to = fmt::format_to(to, FMT_COMPILE(",{},{}:{:016x},"), op_name(request), prefixes_[request.family],
                        static_cast<std::uint64_t>(request.key));
    if (request.command != sim::Command::get || request.fill)
      to = fmt::format_to(to, FMT_COMPILE("{}"), value.value_bytes);
    *to++ = ',';
    if (request.ttl > 0s || request.command == sim::Command::expire)
      to = put_seconds(to, std::max(request.ttl, Duration{}));
    to = fmt::format_to(to, FMT_COMPILE(",{},{},{},"), request.key_bytes, unsigned{request.database},
                        value_type_names[std::to_underlying(value.type)]);
    if (!sim::is_collection(value.type)) return fmt::format_to(to, FMT_COMPILE(",\n"));
    return fmt::format_to(to, FMT_COMPILE("{},{}\n"), value.elements, unsigned{value.field_bytes});
  }

  ByteSink sink_;
  Duration unix_time_at_zero_;
  std::vector<std::string> prefixes_;
  std::string text_ = "time,op,key,size,ttl,key_size,db,value_type,elements,field_size\n";
};

}  // namespace

std::unique_ptr<TraceWriter> csv_trace_writer(ByteSink sink, const TraceStart& start) {
  return std::make_unique<CsvWriter>(std::move(sink), start.unix_time);
}

}  // namespace evictsim::workloads
