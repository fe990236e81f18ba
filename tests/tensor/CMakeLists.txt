graphc_tests(tensor graphc_tensor)
