graphc_tests(driver graphc_driver)
