#include <unistd.h>

#include <cstdlib>

#define CATCH_CONFIG_RUNNER
#include "testing/catch.h"
#include "testing/locations.h"

int main(int argc, char** argv) {
  // Without a CUDA Toolkit, set-up links NVRTC beside build/graphc, which is not beside the tests.
  const std::string nvrtc = graphc::testing::build_path("nvrtc");
  if (access(nvrtc.c_str(), F_OK) == 0) setenv("GRAPHC_NVRTC", nvrtc.c_str(), 0);
  return Catch::Session().run(argc, argv);
}
