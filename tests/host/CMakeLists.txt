graphc_tests(host graphc_host)
