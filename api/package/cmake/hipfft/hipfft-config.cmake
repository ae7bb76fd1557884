include("${CMAKE_CURRENT_LIST_DIR}/../morpho/morpho-library.cmake")
morpho_stand_in(hipfft hip::hipfft)
morpho_import_beside_hip(hip::hipfftw hipfftw)
