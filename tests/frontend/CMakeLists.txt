set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)

graphc_tests(frontend graphc_frontend protobuf::libprotobuf-lite)
# The tests write legacy programs through the reader's own generated classes.
target_include_directories(frontend_tests SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/src/frontend)
