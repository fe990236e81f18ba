graphc_tests(cache graphc_cache)
add_subdirectory(cli)
add_subdirectory(compiler)
