set(PACKAGE_VERSION 1.0.41)
include("${CMAKE_CURRENT_LIST_DIR}/../morpho/morpho-version.cmake")
