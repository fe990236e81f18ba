graphc_tests(program graphc_program)
