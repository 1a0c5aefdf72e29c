find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${tests})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE profmill_library ${CMOCKA_LIBRARY})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The reference for the vector MD5.
find_library(MD_LIBRARY md REQUIRED)
target_link_libraries(test_simd PRIVATE ${MD_LIBRARY})

add_executable(fuzz_readers fuzz/fuzz_readers.c)
target_link_libraries(fuzz_readers PRIVATE profmill_commands profmill_library)
if(PROFMILL_SANITIZE MATCHES fuzzer-no-link)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
  target_sources(fuzz_readers PRIVATE fuzz/mutate.c)
else()
  target_sources(fuzz_readers PRIVATE fuzz/replay.c)
endif()

add_executable(starve release/starve.c ../src/cli/main.c)
target_link_libraries(starve PRIVATE profmill_commands profmill_library)
foreach(name main aligned_alloc calloc malloc mmap posix_memalign realloc reallocarray strdup
             strndup vasprintf)
  target_link_options(starve PRIVATE LINKER:--wrap=${name})
endforeach()
