graphc_tests(ops graphc_ops)
