#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "sim/random.hpp"
#include "workloads/dumps/dump_reader.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::workloads {
namespace {

using namespace std::string_literals;

std::string bytes_of(std::uint64_t number, int count) {
  std::string bytes;
  for (int i = 0; i < count; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

std::string rdb_string(const std::string& text) {
  if (text.size() < 64) return static_cast<char>(text.size()) + text;
  const std::string length = bytes_of(text.size(), 4);
  return "\x80" + std::string{length.rbegin(), length.rend()} + text;
}

/// CRC-64/Jones, bit by bit.
std::uint64_t plain_crc(const std::string& bytes) {
  std::uint64_t sum = 0;
  for (const char byte : bytes) {
    sum ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) sum = sum >> 1 ^ ((sum & 1) != 0 ? 0x95AC9329AC4BC9B5 : 0);
  }
  return sum;
}

std::string dump_of(const std::string& records, const std::string& signature = "REDIS0011") {
  const std::string body = signature + "\xFA" + rdb_string("ctime") + rdb_string("1700000000") + records + "\xFF";
  return body + bytes_of(plain_crc(body), 8);
}

std::string record(int type, const std::string& value) {
  return static_cast<char>(type) + rdb_string("secret") + value;
}

struct ReadDump {
  std::vector<sim::StoredKey> keys;
  std::vector<DumpEntry> entries;
  DumpMetadata metadata;

  explicit ReadDump(const std::string& content) {
    Keys families;
    DumpReader reader{InputFile{"dump.rdb", content}, families};
    for (auto batch = reader.next_batch(); !batch.empty(); batch = reader.next_batch()) {
      keys.append_range(batch);
      entries.append_range(reader.entries());
    }
    metadata = reader.metadata();
  }
};

DumpEntry only_entry(const std::string& records, const std::string& signature = "REDIS0011") {
  const ReadDump dump{dump_of(records, signature)};
  REQUIRE(dump.entries.size() == 1);
  return dump.entries[0];
}

}  // namespace

TEST_CASE("deadlines, idle times and counters belong to the next key only, on the dump's own clock") {
  REQUIRE(plain_crc("123456789") == 0xE9C6D914C4B8D9CA);  // The check value in the server's crc64.c.
  const std::string value = rdb_string("v");
  const ReadDump dump{dump_of("\xFE\x03\xFC" + bytes_of(1'700'000'090'500, 8) + "\xF8\x2A" + record(0, value) + "\xFD" +
                              bytes_of(1'699'999'999, 4) + "\xF9\x07" + record(0, value) + record(0, value))};
  REQUIRE(dump.keys.size() == 3);
  CHECK(dump.metadata.checksum_verified);
  CHECK(dump.keys[0].key == key_id("secret"));
  CHECK(dump.keys[0].database == 3);
  CHECK(dump.keys[0].deadline == time_zero + 90'500ms);
  CHECK(dump.keys[0].idle == 42s);
  CHECK(dump.keys[1].deadline == time_zero - 1s);
  CHECK(dump.keys[1].lfu_counter == 7);
  CHECK_FALSE((dump.keys[2].deadline || dump.keys[2].idle || dump.keys[2].lfu_counter));
}

TEST_CASE("a deadline that stands for never stays in the future") {
  CHECK(ReadDump{dump_of("\xFC" + bytes_of(INT64_MAX, 8) + record(0, rdb_string("v")))}.keys[0].deadline >
        time_zero + 24h * 365 * 100);
}

TEST_CASE("a string is an integer only in its canonical spelling") {
  using enum sim::ValueType;
  CHECK(only_entry(record(0, "\xC1" + bytes_of(9999, 2))).value == sim::ValueShape{4, 1, 0, small_integer});
  CHECK(only_entry(record(0, "\xC0\xFF")).value == sim::ValueShape{2, 1, 0, integer});
  CHECK(only_entry(record(0, rdb_string("123456789012345"))).value == sim::ValueShape{15, 1, 0, integer});
  for (const char* text : {"007", "-0", "", "1.5", "99999999999999999999"})
    CHECK(only_entry(record(0, rdb_string(text))).value.type == string);
}

TEST_CASE("a compressed key is expanded, and a compressed value gives its full length") {
  const std::string twenty_a = "\xC3\x05\x14\x00\x61\xE0\x0A\x00"s;
  const ReadDump dump{dump_of('\0' + twenty_a + twenty_a)};
  CHECK(dump.keys[0].key == key_id(std::string(20, 'a')));
  CHECK(dump.keys[0].value.value_bytes == 20);
}

TEST_CASE("old and rare forms give their element counts") {
  const std::string one = rdb_string("a");
  CHECK(only_entry(record(3, "\x02" + one + "\x03" + "1.5" + one + "\xFE")).elements == 2);
  CHECK(only_entry(record(9, rdb_string("\xFF\x01k\x01\x02v..\x01j\x01\x00w\xFF"s))).elements == 2);
  CHECK(only_entry(record(18, "\x01\x01" + rdb_string("plain element"))).elements == 1);
  CHECK(only_entry(record(22, "\x01" + one + one + bytes_of(-1, 8)), "VALKEY080").type == DumpType::hash);

  std::string listpack = bytes_of(0, 4) + "\xFF\xFF";
  std::string ziplist = bytes_of(0, 8) + "\xFF\xFF";
  for (int i = 0; i < 35'000; ++i) listpack += "\x05\x01\x82hi\x03", ziplist += "\x02\xF3\x02\x02hi";
  CHECK(only_entry(record(20, rdb_string(listpack + "\xFF"))).elements == 70'000);
  CHECK(only_entry(record(13, rdb_string(ziplist + "\xFF"))).elements == 35'000);
}

TEST_CASE("module data, functions, key metadata and slot records are stepped over") {
  const std::string items = "\x02\x09\x05" + rdb_string("text") + "\x04" + bytes_of(0, 8) + '\0';
  const std::string others = "\xF7\x01\x02\x02" + items + "\xF5" + rdb_string("code") + "\xF4\x01\x02\x03";
  CHECK(only_entry(others + "\xF3\x01kmet" + items + record(7, "\x01" + items), "REDIS0014").type == DumpType::module);
  CHECK(only_entry("\xF3" + rdb_string("job") + "\x01\x05\x09" + record(0, rdb_string("v")), "VALKEY080").elements ==
        1);
}

TEST_CASE("a damaged or foreign dump is refused with the cause") {
  const auto refuses = [](const std::string& content, const char* cause) {
    CHECK_THROWS_WITH_AS(ReadDump{content}, doctest::Contains{cause}, InputError);
  };
  std::string flipped = dump_of(record(0, rdb_string("value")));
  flipped[flipped.size() - 11] ^= 1;
  refuses(flipped, "checksum does not match");
  refuses("time,key\n", "is not a dump");
  refuses(dump_of("", "REDIS0015"), "RDB version 15");
  refuses(dump_of(record(99, "")), "unknown type 99");
  refuses(dump_of("\xFE\x41\x00"s), "database 256");
  const std::string huge = "\x81\x0F" + std::string(7, '\xFF');
  refuses(dump_of(record(0, huge)), "ends too soon");
  refuses(dump_of(record(16, huge)), "ends too soon");
  refuses(dump_of('\0' + huge), "longer than the limit");
  refuses(dump_of(record(16, "\xC3\x05" + huge)), "impossible length");
}

TEST_CASE("every cut and every changed byte of a dump is refused, and no key is quoted") {
  const std::string whole = dump_of("\xFC" + bytes_of(1, 8) + record(4, "\x01" + rdb_string("f") + rdb_string("v")) +
                                    record(11, rdb_string(bytes_of(2, 4) + bytes_of(1, 4) + "ab")) +
                                    record(0, "\xC3\x05\x14\x00\x61\xE0\x0A\x00"s));
  const auto is_refused = [](const std::string& content) {
    try {
      return !ReadDump{content}.metadata.checksum_verified;
    } catch (const InputError& error) {
      return !std::string_view{error.what()}.contains("secret");
    }
  };
  for (std::size_t at = 0; at < whole.size(); ++at) {
    CAPTURE(at);
    CHECK(is_refused(whole.substr(0, at)));
    std::string changed = whole;
    changed[at] = static_cast<char>(changed[at] ^ (1 + sim::scramble(at) % 255));
    CHECK(is_refused(changed));
  }
}

}  // namespace evictsim::workloads
