# Defines profmill::profmill, the shared library, and profmill::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/profmill-targets.cmake)
