graphc_tests(support graphc_support)
