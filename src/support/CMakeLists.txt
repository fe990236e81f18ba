find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_library(XXHASH_LIBRARY NAMES libxxhash.a xxhash REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

graphc_layer(support LIBRARIES ${XXHASH_LIBRARY} Eigen3::Eigen)
target_link_libraries(graphc_support PUBLIC fmt::fmt Threads::Threads)
target_include_directories(graphc_support SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
