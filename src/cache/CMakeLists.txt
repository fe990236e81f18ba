find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
# Only libcurl's headers: linking it would add milliseconds to every start.
find_package(CURL REQUIRED)

graphc_layer(cache USES support LIBRARIES ${ZSTD_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(graphc_cache PRIVATE ${CURL_INCLUDE_DIRS})
