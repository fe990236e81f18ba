graphc_tests(host graphc_runtime)
