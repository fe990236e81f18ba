#pragma once

#include <string>

#include "testing/locations.h"

namespace graphc {

inline std::string fake_driver_path() {
  return testing::build_path("tests/device/fake_driver/libcuda.so.1");
}

}  // namespace graphc
