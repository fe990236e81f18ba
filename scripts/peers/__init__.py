"""Other people's compilers and kernels, built with no GPU, for tests and benchmarks."""
