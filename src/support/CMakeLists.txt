find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_library(XXHASH_LIBRARY NAMES libxxhash.a xxhash REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

graphc_layer(support LIBRARIES ${XXHASH_LIBRARY} Eigen3::Eigen nlohmann_json::nlohmann_json)
target_link_libraries(graphc_support PUBLIC fmt::fmt Threads::Threads)
