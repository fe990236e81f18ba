graphc_tests(property graphc_check graphc_codegen ${CMAKE_DL_LIBS})
