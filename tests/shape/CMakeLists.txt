graphc_tests(shape graphc_shape)
