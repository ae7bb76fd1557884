# The examples, against a package: cmake -B build -DCMAKE_PREFIX_PATH=DIR
cmake_minimum_required(VERSION 3.16)
project(examples C CXX)
set(CMAKE_CXX_STANDARD 20)

find_package(morpho 0.1 REQUIRED)
add_executable(first_transform first_transform.cc)
target_link_libraries(first_transform morpho::morpho)
add_executable(round_trip round_trip.cc)
target_link_libraries(round_trip morpho::morpho)
add_executable(fused fused.cc)
target_link_libraries(fused morpho::morpho)
add_executable(c_api c_api.c)
target_link_libraries(c_api morpho::c)

find_package(rocfft REQUIRED)
find_package(hipfft REQUIRED)
add_executable(drop_in drop_in.c)
target_link_libraries(drop_in roc::rocfft hip::hipfft)
