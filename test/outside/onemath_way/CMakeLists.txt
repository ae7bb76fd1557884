# As oneMath does, it asks for a version, and looks for the header below rocfft_INCLUDE_DIR.
cmake_minimum_required(VERSION 3.19)
project(onemath_way C CXX)

find_package(HIP REQUIRED)
find_package(rocfft 1.0.21 REQUIRED)
find_package(hipfft 1.0.21 REQUIRED)
find_path(headers rocfft.h PATHS ${rocfft_INCLUDE_DIR} PATH_SUFFIXES rocfft NO_DEFAULT_PATH REQUIRED)

add_executable(program ../examples/drop_in.c)
target_compile_options(program PRIVATE -I${headers} -include rocfft-version.h)
target_link_libraries(program hip::host roc::rocfft hip::hipfft)
