#include <atomic>
#include <filesystem>

#include "support/digest.h"
#include "support/error.h"
#include "support/file.h"
#include "support/parallel.h"
#include "support/text.h"
#include "testing/catch.h"
#include "testing/locations.h"

using namespace graphc;
using namespace graphc::testing;

TEST_CASE("a digest is XXH3-128 and survives its text form") {
  CHECK(digest_of("").hex() == "99aa06d3014798d86001c324468d497f");
  CHECK(Digest::from_hex(digest_of("key").hex()) == digest_of("key"));
  CHECK_FALSE(Digest::from_hex("../../etc/passwd").has_value());
}

TEST_CASE("an atomic write replaces the file and leaves nothing else") {
  const ScratchFolder folder;
  write_file_atomically(folder / "file", "old");
  write_file_atomically(folder / "file", "new");
  CHECK(read_file(folder / "file") == "new");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
  CHECK_THROWS_AS(write_file_atomically(folder / "missing/file", ""), MachineError);
  CHECK_THROWS_AS(read_file(folder / "missing"), InputError);
}

TEST_CASE("parallel_for visits each index once and rethrows the first failure") {
  std::atomic<size_t> total = 0;
  parallel_for(1000, 4, [&](size_t index) { total += index; });
  CHECK(total == 499500);
  CHECK_THROWS_WITH(parallel_for(9, 4, [](size_t index) { throw InputError("{}", index); }), "0");
}

TEST_CASE("printable keeps UTF-8 and escapes control codes") {
  CHECK(printable("图像") == "图像");
  CHECK(printable("a\x1b[0m\xff\xc2\x9b") == "a\\x1b[0m\\xff\\xc2\\x9b");
}

TEST_CASE("text helpers") {
  CHECK(split("add;; relu,", "; ,") == std::vector<std::string>{"add", "relu"});
  CHECK(nearest_name("rleu", {"add", "relu", "reshape"}) == "relu");
  CHECK(nearest_name("GELU", {"abs", "gelu"}) == "gelu");
  CHECK(format_bytes(415'900'000) == "416 MB");
  CHECK(format_bytes(999'900) == "1 MB");
}
