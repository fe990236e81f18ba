#pragma once

#include <cstdlib>
#include <string>

#include "testing/locations.h"

namespace graphc {

inline std::string stand_in_path(const std::string& file) {
  return testing::build_path("tests/device/fake_driver/" + file);
}

inline std::string fake_driver_path() { return stand_in_path("libcuda.so.1"); }

class ScopedVariable {
public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { unsetenv(name_); }

private:
  const char* name_;
};

}  // namespace graphc
