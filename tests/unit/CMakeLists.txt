find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${tests})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE profmill_library ${CMOCKA_LIBRARY})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The reference for the vector MD5.
find_library(MD_LIBRARY md REQUIRED)
target_link_libraries(test_simd PRIVATE ${MD_LIBRARY})
