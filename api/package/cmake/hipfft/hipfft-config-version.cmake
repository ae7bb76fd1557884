set(PACKAGE_VERSION 1.0.27)
include("${CMAKE_CURRENT_LIST_DIR}/../morpho/morpho-version.cmake")
