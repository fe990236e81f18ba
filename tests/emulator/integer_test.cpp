// Integer code, against the same expressions compiled for the host.
#include <bit>
#include <random>

#include "rig.h"
#include "testing/catch.h"

namespace graphc::emulator {
namespace {

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;

constexpr const char* type_names = R"(
  using i8 = signed char; using u8 = unsigned char; using i16 = short; using u16 = unsigned short;
  using i32 = int; using u32 = unsigned; using i64 = long long; using u64 = unsigned long long;
)";

/// Of two 64-bit operands, `a` and `b`.
struct Expression {
  std::string device;
  u64 (*host)(u64 a, u64 b);
};

#define PAIRED(device, ...)                                                                 \
  {                                                                                         \
    device, []([[maybe_unused]] u64 a, [[maybe_unused]] u64 b) { return u64(__VA_ARGS__); } \
  }
#define SAME(...) PAIRED(#__VA_ARGS__, __VA_ARGS__)

void check_expressions(const std::vector<Expression>& expressions) {
  std::vector<u64> a;
  std::vector<u64> b;
  const std::vector<u64> edges = {0,    1,     2,          31,        32,         0x7f,
                                  0x80, 0xff,  0x7fff,     0x8000,    0x7fffffff, 0x80000000,
                                  ~0U,  ~0ULL, ~0ULL >> 1, 1ULL << 63};
  for (const u64 edge : edges) {
    a.insert(a.end(), edges.size(), edge);
    b.insert(b.end(), edges.begin(), edges.end());
  }
  std::mt19937_64 random(2);
  const auto draw = [&] { return static_cast<i64>(random()) >> (random() % 2 * (random() % 64)); };
  while (a.size() < 1024) {
    a.push_back(draw());
    b.push_back(draw());
  }

  std::string source = type_names;
  for (size_t n = 0; n < expressions.size(); ++n) {
    source += fmt::format(
        "KERNEL k{}(const u64* x, const u64* y, u64* out) {{"
        "  const u64 a = x[i], b = y[i]; out[i] = u64({}); }}\n",
        n, expressions[n].device);
  }
  const char* arch = GENERATE(oldest_arch, newest_arch);
  const std::string ptx = compile_ptx(source, arch);
  for (size_t n = 0; n < expressions.size(); ++n) {
    Rig rig;
    const Argument out = rig.allocate<u64>(a.size());
    rig.run({fmt::format("k{}", n), ptx}, {8}, {128}, {rig.upload(a), rig.upload(b), out});
    const std::vector<u64> actual = rig.download<u64>(out, a.size());
    size_t at = 0;
    while (at + 1 < a.size() && actual[at] == expressions[n].host(a[at], b[at])) ++at;
    INFO(fmt::format("{} on {}, for {:#x} and {:#x}", expressions[n].device, arch, a[at], b[at]));
    CHECK(actual[at] == expressions[n].host(a[at], b[at]));
  }
}

TEST_CASE("integer arithmetic wraps at every width") {
  check_expressions({
      SAME(a + b),
      SAME(a - b),
      SAME(a * b + a),
      SAME(-a),
      SAME(u32(a) * u32(b) + u32(a)),
      SAME(i32(u32(a) - u32(b))),
      SAME(i64(i32(a)) * i32(b)),
      SAME(u64(u32(a)) * u32(b) + a),
      SAME(i16(i16(a) * i16(b) + 7)),
      SAME(i16(a) * i16(b)),
      SAME(u32(u16(a)) * u16(b)),
      SAME(i8(i8(a) * 3 - i8(b))),
      SAME(u8(u8(a) + u8(b))),
      SAME(i64(a) < 0 ? -a : a),
      SAME(i32(a) < 0 ? -u32(a) : u32(a)),
      SAME(i16(i16(a) < 0 ? -i16(a) : i16(a))),
      SAME(i64(a) < i64(b) ? a : b),
      SAME(a > b ? a : b),
      SAME(i32(a) > i32(b) ? i32(a) : i32(b)),
      SAME(u32(a) < u32(b) ? u32(a) : u32(b)),
      SAME(i16(a) < i16(b) ? i16(a) : i16(b)),
      SAME(u8(a) > u8(b) ? u8(a) : u8(b)),
      SAME((i8(a) <= i8(b)) + 2 * (u16(a) >= u16(b)) + 4 * (i32(a) != i32(b)) + 8 * (a == b)),
      PAIRED("__umulhi(a, b)", u64(u32(a)) * u32(b) >> 32),
      PAIRED("__mulhi(a, b)", i64(i32(a)) * i32(b) >> 32),
      PAIRED("__umul64hi(a, b)", __uint128_t(a) * b >> 64),
      PAIRED("__mul64hi(a, b)", __int128_t(i64(a)) * i64(b) >> 64),
  });
}

TEST_CASE("integer division truncates") {
  check_expressions({
      SAME(b == 0 ? 0 : a / b),
      SAME(b == 0 ? 0 : a % b),
      SAME(b + 1 <= 1 ? 0 : i64(a) / i64(b)),
      SAME(b + 1 <= 1 ? 0 : i64(a) % i64(b)),
      SAME(u32(b) == 0 ? 0 : u32(a) / u32(b)),
      SAME(u32(b) == 0 ? 0 : u32(a) % u32(b)),
      SAME(u32(b) + 1 <= 1 ? 0 : i32(a) / i32(b)),
      SAME(u32(b) + 1 <= 1 ? 0 : i32(a) % i32(b)),
      SAME(i16(b) == 0 ? 0 : i16(a) / i16(b)),
      SAME(i8(b) == 0 ? 0 : i8(a) % i8(b)),
      SAME(u8(b) == 0 ? 0 : u8(a) / u8(b)),
      SAME(i32(a) / 7),
      SAME(u32(a) % 1000),
      SAME(i64(a) / -12),
      SAME(a % 65537),
      SAME(i32(a) % 8),
      SAME(i16(i16(a) / 10)),
      SAME(u16(u16(a) % 9)),
      SAME(u8(u8(a) / 3)),
      SAME(i8(i8(a) % 5)),
  });
}

TEST_CASE("shifts and bit operations agree with the host") {
  check_expressions({
      SAME(a << (b & 63)),
      SAME(a >> (b & 63)),
      SAME(i64(a) >> (b & 63)),
      SAME(u32(a) << (b & 31)),
      SAME(u32(a) >> (b & 31)),
      SAME(i32(a) >> (b & 31)),
      SAME(i16(i16(a) >> 3)),
      SAME(u16(u16(a) >> 3)),
      SAME(i8(a >> 8)),
      SAME(i32(u32(a) << 5) >> 20),
      SAME(u32(a) >> 7 & 0x3ff),
      SAME(a >> 29 & 0xfffff),
      SAME((a & ~b) ^ (a | 0xf0f0)),
      SAME((a & 1 && b & 2) != (a & 4 || !(b & 8))),
      PAIRED("__popc(a)", std::popcount(u32(a))),
      PAIRED("__popcll(a)", std::popcount(a)),
      PAIRED("__clz(a)", std::countl_zero(u32(a))),
      PAIRED("__clzll(a)", std::countl_zero(a)),
      PAIRED("__ffs(a)", __builtin_ffs(i32(a))),
      PAIRED("__ffsll(a)", __builtin_ffsll(i64(a))),
      PAIRED("__clzll(__brevll(a))", std::countr_zero(a)),
      PAIRED("__byte_perm(a, 0, 0x0123)", __builtin_bswap32(u32(a))),
      PAIRED("__byte_perm(a, b, 0x7610)", (a & 0xffff) | (b & 0xffff0000)),
      PAIRED("__funnelshift_l(a, a, b)", std::rotl(u32(a), i32(b & 31))),
      PAIRED("__funnelshift_r(a, a, b)", std::rotr(u32(a), i32(b & 31))),
      PAIRED("__funnelshift_rc(a, a >> 32, b)", u32(a >> std::min(u32(b), 32U))),
      PAIRED("a << 13 | a >> 51", std::rotl(a, 13)),
  });
}

TEST_CASE("dot products extend each operand's pieces by its own sign") {
  const auto instruction = [](const std::string& name) {
    return "[&] { u32 d; asm(\"" + name +
           R"( %0, %1, %2, 5;" : "=r"(d) : "r"(u32(a)), "r"(u32(b))); return d; }())";
  };
  check_expressions({
      PAIRED(instruction("dp2a.lo.u32.u32"), u32(5 + u16(a) * u8(b) + u16(a >> 16) * u8(b >> 8))),
      PAIRED(instruction("dp2a.hi.s32.u32"),
             u32(5 + i16(a) * u8(b >> 16) + i16(a >> 16) * u8(b >> 24))),
      PAIRED(instruction("dp4a.u32.s32"),
             u32(5 + u8(a) * i8(b) + u8(a >> 8) * i8(b >> 8) + u8(a >> 16) * i8(b >> 16) +
                 u8(a >> 24) * i8(b >> 24))),
  });
}

TEST_CASE("integers convert to and from floats as on the host") {
  check_expressions({
      PAIRED("__float_as_uint(float(a))", std::bit_cast<u32>(float(a))),
      PAIRED("__float_as_uint(float(i64(a)))", std::bit_cast<u32>(float(i64(a)))),
      PAIRED("__float_as_uint(float(u32(a)))", std::bit_cast<u32>(float(u32(a)))),
      PAIRED("__float_as_uint(float(i8(a)))", std::bit_cast<u32>(float(i8(a)))),
      PAIRED("__double_as_longlong(double(a))", std::bit_cast<u64>(double(a))),
      PAIRED("__double_as_longlong(double(u16(a)))", std::bit_cast<u64>(double(u16(a)))),
      SAME(i32(float(i32(a)) * 0.37F)),
      SAME(u32(float(u32(a)) * 0.99F)),
      SAME(i64(double(i64(a)) * 0.37)),
      SAME(u64(double(a) * 0.99)),
      SAME(i64(float(i64(a)) * 0.5F)),
      SAME(i16(float(i16(a)) * 0.9F)),
      SAME(u8(float(u8(a)) * 0.9F)),
  });
}

}  // namespace
}  // namespace graphc::emulator
