cmake_minimum_required(VERSION 3.16)
project(hottest C)

find_package(profmill 0.1 REQUIRED)

add_executable(hottest hottest.c)
target_link_libraries(hottest PRIVATE profmill::profmill)

add_executable(hottest-static hottest.c)
target_link_libraries(hottest-static PRIVATE profmill::static)
