#include "tensor/tensor.h"

#include <cmath>
#include <limits>

#include "support/error.h"
#include "tensor/attributes.h"
#include "tensor/limits.h"
#include "testing/catch.h"

namespace graphc {
namespace {

using testing::contains;
using Ints = std::vector<int64_t>;

TEST_CASE("attributes are equal whatever order they were set in") {
  Attributes first;
  first.set("axis", 1);
  first.set("mode", "all");
  Attributes second;
  second.set("mode", "none");
  second.set("axis", 1);
  CHECK(first != second);
  second.set("mode", "all");
  CHECK(first == second);
  second.erase("mode");
  CHECK(second.entries().size() == 1);
}

TEST_CASE("attribute getters convert between numeric kinds") {
  Attributes attributes;
  attributes.set("is_test", 1);
  attributes.set("axis", Ints{-2});
  attributes.set("large", (int64_t{1} << 53) + 1);
  attributes.set("scale", 2.5);
  CHECK(attributes.flag("is_test"));
  CHECK(attributes.integer("axis") == -2);
  CHECK(attributes.integer("large") == (int64_t{1} << 53) + 1);
  CHECK(attributes.reals("scale") == std::vector<double>{2.5});
  CHECK(attributes.integer("absent", 7) == 7);
}

TEST_CASE("a missing attribute or one of the wrong kind is bad input") {
  Attributes attributes;
  attributes.set("mode", "all");
  attributes.set("axes", Ints{1, 2});
  CHECK_THROWS_WITH(attributes.real("absent"), contains("'absent' is missing"));
  CHECK_THROWS_WITH(attributes.integer("mode"), contains("must be numeric"));
  CHECK_THROWS_WITH(attributes.integer("axes"), contains("must be one number"));
  CHECK_THROWS_AS(attributes.text("axes"), InputError);
}

TEST_CASE("floats become integers as on a GPU") {
  CHECK(truncate_to(DType::i32, -2.9) == -2);
  CHECK(truncate_to(DType::i32, 1e30) == INT32_MAX);
  CHECK(truncate_to(DType::i64, -1e30) == INT64_MIN);
  CHECK(truncate_to(DType::i64, std::nan("")) == 0);
  CHECK(truncate_to(DType::u8, 300.5) == 44);
  CHECK(truncate_to(DType::boolean, 0.25) == 1);
}

TEST_CASE("a tensor stores each value rounded or wrapped to its dtype") {
  const auto stored = [](DType dtype, double value) {
    Tensor tensor = Tensor::zeros(dtype, {2});
    tensor.set_real(1, value);
    CHECK(tensor.real_at(0) == 0);
    return tensor.real_at(1);
  };
  CHECK(stored(DType::f16, 2049) == 2048);
  CHECK(stored(DType::f16, 1e5) == std::numeric_limits<double>::infinity());
  CHECK(stored(DType::bf16, 257) == 256);
  CHECK(stored(DType::f64, 0.1) == 0.1);
  CHECK(stored(DType::i8, 200) == -56);
}

TEST_CASE("shape limits count the known dims and do not overflow") {
  CHECK_NOTHROW(check_shape_limits({-1, int64_t{1} << 24, int64_t{1} << 24}));
  CHECK_THROWS_WITH(check_shape_limits({2, int64_t{1} << 48}), contains("too many elements"));
  CHECK_THROWS_WITH(check_shape_limits({0, INT64_MAX, INT64_MAX}), contains("too many elements"));
  CHECK_NOTHROW(check_shape_limits(Ints(max_rank, 1)));
  CHECK_THROWS_WITH(check_shape_limits(Ints(max_rank + 1, 1)), contains("rank 17"));
}

}  // namespace
}  // namespace graphc
