include("${CMAKE_CURRENT_LIST_DIR}/../morpho/morpho-library.cmake")
morpho_stand_in(rocfft roc::rocfft)
