// Single PTX instructions at their corner cases.
#include <bit>
#include <cmath>

#include "rig.h"
#include "testing/catch.h"

namespace graphc::emulator {
namespace {

using testing::contains;

std::string module_around(const std::string& instructions) {
  return R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 out) {
.reg .b16 %h<4>; .reg .b32 %r<4>; .reg .b64 %d<4>; .reg .pred %p<4>;
)" + instructions +
         R"(
ld.param.u64 %d3, [out];
st.global.u64 [%d3], %d0;
ret;
})";
}

/// What the instructions leave in %d0.
uint64_t long_result(const std::string& instructions) {
  Rig rig;
  const Argument out = rig.allocate<uint64_t>(1);
  rig.run({"k", module_around(instructions)}, {1}, {1}, {out});
  return rig.download<uint64_t>(out, 1)[0];
}

/// What they leave in %r0.
uint32_t word(const std::string& instructions) {
  return static_cast<uint32_t>(long_result(instructions + "cvt.u64.u32 %d0, %r0;"));
}

/// What they leave in %h0.
uint32_t half_word(const std::string& instructions) {
  return word(instructions + "cvt.u32.u16 %r0, %h0;");
}

float real(const std::string& instructions) { return std::bit_cast<float>(word(instructions)); }

TEST_CASE("arithmetic obeys its rounding mode") {
  CHECK(word("div.rn.f32 %r0, 1.0, 3.0;") == 0x3eaaaaab);
  CHECK(word("div.rz.f32 %r0, 1.0, 3.0;") == 0x3eaaaaaa);
  CHECK(word("div.rm.f32 %r0, -1.0, 3.0;") == 0xbeaaaaab);
  CHECK(word("div.rp.f32 %r0, -1.0, 3.0;") == 0xbeaaaaaa);
  CHECK(word("add.rp.f32 %r0, 1.0, 0f00000001;") == 0x3f800001);
  CHECK(word("fma.rm.f32 %r0, 0f80000001, 0f00000001, 1.0;") == 0x3f7fffff);
  CHECK(word("mul.rz.f32 %r0, 0f7F000000, 4.0;") == 0x7f7fffff);
  CHECK(word("sub.rm.f32 %r0, 1.0, 1.0;") == 0x80000000);
  CHECK(long_result("sqrt.rz.f64 %d0, 2.0;") == 0x3ff6a09e667f3bcc);
  CHECK(word("cvt.rz.f32.u32 %r0, 0xffffffff;") == 0x4f7fffff);
  CHECK(word("cvt.rm.f32.u32 %r0, 0;") == 0);
  CHECK(word("cvt.rz.f32.u64 %r0, -1;") == 0x5f7fffff);
  CHECK(word("cvt.rp.f32.s64 %r0, 0x1000001;") == 0x4b800001);
  CHECK(word("cvt.rz.f32.f64 %r0, 0.1;") == 0x3dcccccc);
  // The mode does not leak into the next instruction.
  CHECK(word("div.rz.f32 %r1, 1.0, 3.0; div.rn.f32 %r0, 1.0, 3.0;") == 0x3eaaaaab);
}

TEST_CASE("fma rounds once, and mul followed by add rounds twice") {
  CHECK(real("fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002;") == 0x1p-46F);
  CHECK(real("mul.rn.f32 %r1, 0f3F800001, 0f3F800001; add.rn.f32 %r0, %r1, 0fBF800002;") == 0);
}

TEST_CASE("subnormals survive unless flushed") {
  CHECK(word("mul.f32 %r0, 0f00800000, 0.5;") == 0x00400000);
  CHECK(word("mul.ftz.f32 %r0, 0f80800000, 0.5;") == 0x80000000);
  CHECK(word("mul.ftz.f32 %r0, 0f00400000, 4.0;") == 0);
  CHECK(word("setp.eq.ftz.f32 %p0, 0f00000001, 0.0; selp.u32 %r0, 7, 9, %p0;") == 7);
  CHECK(word("ex2.approx.f32 %r0, -149.0;") == 1);
  CHECK(word("ex2.approx.ftz.f32 %r0, -149.0;") == 0);
  CHECK(real("add.sat.f32 %r0, 0.75, 0.75;") == 1);
  CHECK(word("cvt.sat.f32.f32 %r0, 0f7FC00000;") == 0);
}

TEST_CASE("min and max drop NaN unless told to keep it, and order the zeros") {
  CHECK(real("max.f32 %r0, 0f7FC00000, 2.0;") == 2);
  CHECK(real("min.f32 %r0, 2.0, 0f7FC00000;") == 2);
  CHECK(std::isnan(real("max.NaN.f32 %r0, 0f7FC00000, 2.0;")));
  CHECK(std::isnan(real("min.NaN.f32 %r0, 2.0, 0f7FC00000;")));
  CHECK(real("max.NaN.f32 %r0, 0fFF800000, 0f7F800000;") == INFINITY);
  CHECK(word("max.f32 %r0, 0.0, -0.0;") == 0);
  CHECK(word("min.f32 %r0, 0.0, -0.0;") == 0x80000000);
  CHECK(real("max.f32 %r0, 1.0, 2.0, 3.0;") == 3);
}

TEST_CASE("comparisons with NaN hold only when unordered") {
  const auto truth_table = [](const std::string& relation) {
    std::string table;
    for (const char* a : {"1.0", "2.0", "3.0", "0f7FC00000"}) {
      table += word(fmt::format("set.{}.u32.f32 %r0, {}, 2.0;", relation, a)) != 0 ? '1' : '0';
    }
    return table;
  };
  const std::pair<std::string, std::string> ordered[] = {
      {"eq", "010"}, {"ne", "101"}, {"lt", "100"}, {"le", "110"}, {"gt", "001"}, {"ge", "011"}};
  for (const auto& entry : ordered) {
    CHECK(truth_table(entry.first) == entry.second + "0");
    CHECK(truth_table(entry.first + "u") == entry.second + "1");
  }
  CHECK(truth_table("nan") == "0001");
  CHECK(truth_table("num") == "1110");
  CHECK(word("mov.pred %p1, -1; setp.lt.and.s32 %p0, 1, 2, !%p1; selp.u32 %r0, 7, 9, %p0;") == 9);
}

TEST_CASE("conversions to integers round as told and saturate") {
  CHECK(word("cvt.rni.s32.f32 %r0, 2.5;") == 2);
  CHECK(word("cvt.rmi.s32.f32 %r0, -2.5;") == uint32_t(-3));
  CHECK(word("cvt.rpi.s32.f64 %r0, 2.25;") == 3);
  CHECK(word("cvt.rzi.s32.f32 %r0, 0f4F000000;") == 0x7fffffff);
  CHECK(word("cvt.rzi.s32.f32 %r0, 0fFF800000;") == 0x80000000);
  CHECK(word("cvt.rzi.u32.f32 %r0, -5.0;") == 0);
  CHECK(word("cvt.rzi.s8.f32 %r0, -300.0;") == uint32_t(-128));
  CHECK(long_result("cvt.rzi.u64.f32 %d0, 0f7F800000;") == ~uint64_t{0});
  CHECK(word("cvt.rzi.s32.f32 %r0, 0f7FC00000;") == 0);
  CHECK(long_result("cvt.rzi.s64.f32 %d0, 0f7FC00000;") == uint64_t{1} << 63);
  CHECK(word("cvt.sat.u8.s32 %r0, 300;") == 255);
  CHECK(word("cvt.sat.u32.s64 %r0, -4;") == 0);
  CHECK(long_result("cvt.s64.s8 %d0, 0x180;") == uint64_t(-128));
}

TEST_CASE("pairs of halves are compared one by one") {
  CHECK(word("mov.b32 %r1, 0x3c004000; mov.b32 %r2, 0x40003c00; setp.lt.f16x2 %p0|%p1, %r1, %r2;"
             "selp.b32 %r1, 1, 0, %p0; selp.b32 %r2, 2, 0, %p1; or.b32 %r0, %r1, %r2;") == 2);
}

TEST_CASE("half and bfloat16 conversions round once") {
  CHECK(half_word("cvt.rn.f16.f32 %h0, 0f3F801000;") == 0x3c00);
  CHECK(half_word("cvt.rn.f16.f32 %h0, 0f3F803000;") == 0x3c02);
  CHECK(half_word("cvt.rn.f16.f32 %h0, 65520.0;") == 0x7c00);
  CHECK(half_word("cvt.rz.f16.f32 %h0, 65520.0;") == 0x7bff);
  CHECK(half_word("cvt.rm.f16.f32 %h0, 0f80000001;") == 0x8001);
  CHECK(half_word("cvt.rp.bf16.f32 %h0, 0f3F800001;") == 0x3f81);
  CHECK(half_word("cvt.rn.bf16.f32 %h0, 0fFFC00000;") == 0x7fff);
  // Just above a tie, by less than a float can hold.
  CHECK(half_word("cvt.rn.f16.f64 %h0, 0d3FF0020000000001;") == 0x3c01);
  CHECK(half_word("cvt.rn.bf16.s64 %h0, 0x4040000000000001;") == 0x5e81);
  CHECK(real("mov.b16 %h0, 0x8001; cvt.f32.f16 %r0, %h0;") == -0x1p-24F);
  CHECK(real("mov.b16 %h0, 0xc020; cvt.f32.bf16 %r0, %h0;") == -2.5F);
  CHECK(word("cvt.rn.f16x2.f32 %r0, 1.0, -2.0;") == 0x3c00c000);
  CHECK(word("cvt.rn.bf16x2.f32 %r0, 1.0, -2.0;") == 0x3f80c000);
}

TEST_CASE("half and bfloat16 arithmetic works on each element") {
  CHECK(word("mov.b32 %r1, 0x3c004000; mov.b32 %r2, 0x4200c400; add.f16x2 %r0, %r1, %r2;") ==
        0x4400c000);
  CHECK(word("mov.b32 %r1, 0x3f804000; mul.bf16x2 %r0, %r1, %r1;") == 0x3f804080);
  // 1.0625 squared is a tie, which the tiny addend breaks.
  CHECK(half_word("mov.b16 %h1, 0x3f88; mov.b16 %h2, 1; fma.rn.bf16 %h0, %h1, %h1, %h2;") ==
        0x3f91);
  CHECK(word("max.s16x2 %r0, 0xffff0005, 0x00010003;") == 0x00010005);
}

TEST_CASE("shifts and bit fields are defined for any amount") {
  CHECK(word("shl.b32 %r0, 1, 32;") == 0);
  CHECK(word("shr.s32 %r0, -8, 100;") == uint32_t(-1));
  CHECK(long_result("shr.u64 %d0, -1, 64;") == 0);
  CHECK(half_word("shl.b16 %h0, 1, 16;") == 0);
  CHECK(word("bfe.s32 %r0, 0x0f00, 8, 4;") == uint32_t(-1));
  CHECK(word("bfe.u32 %r0, 0xf0000000, 28, 16;") == 0xf);
  CHECK(word("bfe.s32 %r0, -1, 4, 0;") == 0);
  CHECK(word("bfi.b32 %r0, 0xabc, 0x11111111, 8, 8;") == 0x1111bc11);
  CHECK(long_result("bfi.b64 %d0, 5, 7, 32, 32;") == 0x500000007);
  CHECK(word("prmt.b32 %r0, 0x80, 0, 0x8880;") == 0xffffff80);
  CHECK(word("lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1e;") == 0x1e);
  CHECK(word("bfind.s32 %r0, -5;") == 2);
  CHECK(word("bfind.shiftamt.u32 %r0, 1;") == 31);
}

TEST_CASE("integer division never traps") {
  CHECK(word("div.s32 %r0, 0x80000000, -1;") == 0x80000000);
  CHECK(word("rem.s32 %r0, 0x80000000, -1;") == 0);
  CHECK(word("div.u32 %r0, 5, 0;") == 0xffffffff);
}

TEST_CASE("the carry flag links extended-precision instructions") {
  CHECK(word("add.cc.u32 %r1, -1, 1; addc.cc.u32 %r1, -1, 0; addc.u32 %r0, 5, 0;") == 6);
  CHECK(word("sub.cc.u32 %r1, 0, 1; subc.cc.u32 %r1, 0, 0; subc.u32 %r0, 5, 0;") == 4);
  CHECK(word("mad.lo.cc.u32 %r1, -1, 2, 3; madc.hi.u32 %r0, -1, 2, 10;") == 12);
}

TEST_CASE("mov packs and unpacks, and braces scope names") {
  CHECK(long_result("mov.b64 %d0, {1, 2, 3, 4};") == 0x0004000300020001);
  CHECK(half_word("mov.b64 {_, _, %h0, _}, 0x0004000300020001;") == 3);
  CHECK(word("mov.u32 %r0, 1; { .reg .b32 %r0; mov.u32 %r0, 2; }") == 1);
  CHECK(word("mov.u32 %r0, 0; { bra L; add.u32 %r0, %r0, 1; L: } { L: add.u32 %r0, %r0, 2; }") ==
        2);
}

TEST_CASE("guards and branch tables choose what runs") {
  CHECK(word("setp.eq.u32 %p0, 1, 2; mov.u32 %r0, 1; @%p0 mov.u32 %r0, 2;") == 1);
  CHECK(word("setp.eq.u32 %p0, 1, 2; mov.u32 %r0, 1; @!%p0 mov.u32 %r0, 2;") == 2);
  CHECK(word("T: .branchtargets A, B; mov.u32 %r0, 0; brx.idx 1, T;"
             "A: add.u32 %r0, %r0, 1; B: add.u32 %r0, %r0, 2;") == 2);
}

TEST_CASE("PTX that the emulator does not know is refused with its line") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"wgmma.fence.sync.aligned;", "unknown instruction 'wgmma.fence.sync.aligned'"},
      {"vabsdiff4.u32 %r0, %r1, %r2, %r3;", "unknown instruction 'vabsdiff4.u32'"},
      {"cvt.rn.relu.f16.f32 %h0, %r1;", "unknown modifier '.relu'"},
      {"add.sat.s32 %r0, %r1, %r2;", "unknown modifier '.sat'"},
      {"prmt.b32.f4e %r0, %r1, %r2, %r3;", "unknown modifier '.f4e'"},
      {"bar.sync 1, 64;", "too many operands"},
      {"add.s32 %r0, %r1;", "too few operands"},
      {"add.s64 %d0, %r1, 1;", "%r1 is too narrow"},
      {"mov.u32 %r4, 1;", "unknown name '%r4'"},
      {"mov.u32 %r0, %clock;", "unknown name '%clock'"},
      {"bra nowhere;", "unknown label 'nowhere'"},
      {"call vprintf;", "function 'vprintf' is not in the module"},
      {".tex .u32 t;", "unknown directive '.tex'"},
  }));
  const std::string ptx = module_around(text);
  CHECK_THROWS_WITH(Kernel("k", ptx), contains("kernel k, PTX line 6: " + cause) && contains(text));
}

TEST_CASE("cut-off PTX is refused wherever it ends") {
  const std::string ptx = module_around("/* note */ mov.b64 %d0, {1, 0f3F800000}; L: @%p0 bra L;");
  for (size_t length = 0; length < ptx.size(); ++length) {
    CHECK_THROWS_AS(Kernel("k", ptx.substr(0, length)), Fault);
  }
  CHECK_THROWS_WITH(Kernel("other", ptx), contains("kernel other: the PTX has no entry"));
}

}  // namespace
}  // namespace graphc::emulator
