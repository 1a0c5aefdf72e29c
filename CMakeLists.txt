cmake_minimum_required(VERSION 3.25)
project(profmill VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Merges, converts, shows and compares the profiles of the LLVM world")

option(PROFMILL_WERROR "Treat compiler warnings as errors" OFF)
option(PROFMILL_TESTS "Build the unit tests (needs cmocka)" OFF)
set(PROFMILL_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PROFMILL_WERROR})

set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include_directories(include src)
add_compile_definitions(_GNU_SOURCE PM_VERSION="${PROJECT_VERSION}")
# Tables leave out the fields that are zero.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -Wno-missing-field-initializers)
if(PROFMILL_SANITIZE)
  add_compile_options(-fsanitize=${PROFMILL_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PROFMILL_SANITIZE})
  if(PROFMILL_SANITIZE MATCHES address)
    add_compile_definitions(PM_SANITIZE_ADDRESS)
  endif()
endif()

# Dependencies are linked statically where there is a choice: each shared library adds to every
# start, which is most of a small merge. libiberty is only ever static.
find_package(Threads REQUIRED)
set(dependencies bz2 deflate iberty yajl yaml zstd)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)
foreach(name ${dependencies})
  find_library(LIBRARY_${name} NAMES lib${name}.a lib${name}_s.a ${name} REQUIRED)
  list(APPEND static_dependencies ${LIBRARY_${name}})
endforeach()

# A file is part of the library by being in its folder.
file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli/[^/]*|base/simd_kernels\\.c)$")
add_library(profmill_library STATIC ${library_sources})
target_link_libraries(profmill_library PUBLIC
  "$<BUILD_INTERFACE:${static_dependencies}>" "$<INSTALL_INTERFACE:${dependencies}>"
  ${system_libraries})

# The assembler embeds the report's page, and link-time optimization would lose those symbols.
file(GLOB page_files CONFIGURE_DEPENDS src/report/page/*)
set_source_files_properties(src/report/assets.c PROPERTIES OBJECT_DEPENDS "${page_files}"
  COMPILE_OPTIONS -fno-lto COMPILE_DEFINITIONS PM_PAGE_FOLDER="${PROJECT_SOURCE_DIR}/src/report/page")

function(add_simd_variant name)
  add_library(simd_${name} OBJECT src/base/simd_kernels.c)
  target_compile_definitions(simd_${name} PRIVATE PM_VARIANT=${name})
  target_compile_options(simd_${name} PRIVATE ${ARGN})
  set(simd_objects ${simd_objects} $<TARGET_OBJECTS:simd_${name}> PARENT_SCOPE)
endfunction()

add_simd_variant(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  add_simd_variant(avx2 -mavx2)
  add_simd_variant(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()
target_sources(profmill_library PRIVATE ${simd_objects})

# The same code, of which only what the public header declares is visible. bzip2's archive is
# not fit for a shared library.
list(REMOVE_ITEM static_dependencies ${LIBRARY_bz2})
add_library(profmill_shared SHARED $<TARGET_OBJECTS:profmill_library> ${simd_objects})
target_link_libraries(profmill_shared PRIVATE bz2 ${static_dependencies} ${system_libraries})
target_link_options(profmill_shared PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(profmill_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(profmill_library profmill_shared PROPERTIES OUTPUT_NAME profmill)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(profmill_commands OBJECT ${cli_sources})
add_executable(profmill src/cli/main.c)
target_link_libraries(profmill PRIVATE profmill_commands profmill_library)
set(drop_in_names llvm-profdata merge-fdata)
foreach(name ${drop_in_names})
  add_custom_command(TARGET profmill POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E create_symlink profmill ${name})
endforeach()

include(packaging/install.cmake)

if(PROFMILL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
