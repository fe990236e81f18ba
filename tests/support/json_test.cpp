#include <cmath>

#include "support/error.h"
#include "support/json_reader.h"
#include "support/json_writer.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

std::string text_of(const std::string& json) {
  const JsonTape tape = parse_json(json);
  return std::string(JsonValue(tape, 0).text());
}

TEST_CASE("numbers keep their value, and bare NaN and Infinity are numbers") {
  const JsonTape tape = parse_json(
      "[NaN,null,Infinity,-Infinity,-Inf,-0,-9223372036854775808,9007199254740993,1e-320,\"NaN\"]");
  const JsonValue list(tape, 0);
  CHECK(std::isnan(list.at(0).real()));
  CHECK(list.at(1).is(JsonValue::Kind::null));
  CHECK(list.at(2).real() == INFINITY);
  CHECK(list.at(3).real() == -INFINITY);
  CHECK(list.at(4).real() == -INFINITY);
  CHECK(std::signbit(list.at(5).real()));
  CHECK(list.at(6).integer() == INT64_MIN);
  CHECK(list.at(7).integer() == 9007199254740993);
  CHECK(list.at(8).real() == 1e-320);
  CHECK(list.at(9).text() == "NaN");
}

TEST_CASE("strings may hold bytes that are not UTF-8, beside escapes of every kind") {
  CHECK(text_of("\"a\xff\\u0000\xc3\\\\u0000\\\"N\"") == std::string("a\xff\0\xc3\\u0000\"N", 12));
  CHECK(text_of(R"("\ud83d\ude00\u8f93\udc80")") == "😀输\xed\xb2\x80");
  CHECK(text_of(R"("\u005cx41")") == "\\x41");
}

TEST_CASE("any name survives being written and read, in a document that is plain UTF-8") {
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  const std::string name = GENERATE_COPY(as<std::string>(), every_byte, "x\xc2\x85", "\\xff",
                                         "\\u005cxff", "输入\xe8", "\xed\xa0\x80");
  const std::string document = write_json([&](JsonWriter& json) { json.field(name, name); });
  const JsonTape tape = parse_json(document);
  CHECK(JsonValue(tape, 0)[name].text() == name);
  CHECK(document.find_first_of("\xff\xc2\xed\x7f\x1b") == std::string::npos);
}

TEST_CASE("a syntax error is placed in the file as it is, and quotes none of it") {
  CHECK_THROWS_WITH(parse_json("[-Infinity, \"\xff\",\n secret]"),
                    contains("at offset 18 (line 2)") && !contains("secret"));
  CHECK_THROWS_WITH(parse_json("[1e999]"), contains("number overflow"));
  CHECK_THROWS_WITH(parse_json("[NaN, \"\\u00"), contains("cut off"));
  for (const char* wrong : {"", "[NaNa]", "[1NaN]", "{NaN: 1}", "[1,]", "[] []", "\"\\"}) {
    CHECK_THROWS_AS(parse_json(wrong), InputError);
  }
}

}  // namespace
}  // namespace graphc::testing
