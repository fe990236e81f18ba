graphc_tests(cache graphc_cache)
