set(PACKAGE_VERSION 0.1.0)
include("${CMAKE_CURRENT_LIST_DIR}/../morpho/morpho-version.cmake")
