file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page ${pages})
  add_test(NAME "docs: the commands and links in ${page} work"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_page.sh ${PROJECT_BINARY_DIR} ${page}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

add_test(NAME "docs: a page with a wrong command or link is caught"
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_page_test.sh ${PROJECT_BINARY_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME "docs: docs/ops.md is what graphc ops --markdown prints"
         COMMAND sh -c "\"$0\" ops --markdown | diff docs/ops.md -" $<TARGET_FILE:graphc>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
