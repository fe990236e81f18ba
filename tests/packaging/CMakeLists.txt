# A sanitised binary is not one to ship, and it needs its sanitiser's library first.
if(NOT GRAPHC_SANITIZE)
  add_test(NAME "packaging: the install, the .deb and the tarball work outside the checkout"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_packages.sh ${PROJECT_BINARY_DIR})
endif()
