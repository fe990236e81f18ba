graphc_tests(cli graphc_frontend)
add_dependencies(cli_tests graphc)
