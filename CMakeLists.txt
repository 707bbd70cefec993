cmake_minimum_required(VERSION 3.18)

file(STRINGS include/gibbsite.h version_line REGEX "define GBS_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(gibbsite VERSION ${version} DESCRIPTION "Boltzmann machines" LANGUAGES C)

option(GIBBSITE_TESTS "Build the tests" OFF)
option(GIBBSITE_FUZZ "Build the fuzzer with the tests, which takes clang" OFF)
option(GIBBSITE_MPI "Build gibbsite-mpi where MPI is found" ON)
option(GIBBSITE_WERROR "Treat warnings as errors" OFF)
option(GIBBSITE_SIMDE "Emulate the AVX-512 kernels through SIMDe, to test them on AVX2" OFF)
set(GIBBSITE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# No contraction: a multiply and an add fuse only where the code says so, or bits would vary.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno)
add_compile_definitions(_XOPEN_SOURCE=700 _DEFAULT_SOURCE _DARWIN_C_SOURCE)
if(GIBBSITE_WERROR)
  add_compile_options(-Werror)
endif()
if(GIBBSITE_SANITIZE)
  add_compile_options(-fsanitize=${GIBBSITE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${GIBBSITE_SANITIZE})
endif()

find_package(ZLIB REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(Iconv REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.11)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
set(dependencies ZLIB::ZLIB PNG::PNG JPEG::JPEG PkgConfig::JANSSON PkgConfig::UTF8PROC
                 Iconv::Iconv Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/kernels/simd/[^/]*$") # cmake/kernels.cmake picks those
add_library(gibbsite_objects OBJECT ${sources})
target_include_directories(gibbsite_objects PUBLIC include src)
target_link_libraries(gibbsite_objects PUBLIC ${dependencies})
include(cmake/kernels.cmake OPTIONAL)

# The built-in digits, as the initialisers of an array.
file(STRINGS data/digits.txt digits REGEX "^[0-9] ")
list(TRANSFORM digits REPLACE "^(.) (.*)$" "{\\1, \"\\2\"},\n")
list(JOIN digits "" digits)
file(CONFIGURE OUTPUT generated/digits.inc CONTENT "${digits}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/digits.txt)
target_include_directories(gibbsite_objects PRIVATE ${PROJECT_BINARY_DIR}/generated)

# The script that reads and writes Parquet, and the GPU's kernels, in the same way. The kernels'
# files follow each other, and so lose their includes.
function(embed name)
  set(whole "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    string(REGEX REPLACE "#include \"[a-z]+.h\"" "" text "${text}")
    string(APPEND whole "${text}")
  endforeach()
  string(HEX "${whole}" whole)
  string(REGEX REPLACE "(..)" "0x\\1," whole "${whole}")
  file(CONFIGURE OUTPUT generated/${name} CONTENT "${whole}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

embed(bridge.inc src/formats/parquet/bridge.py)
set(gpu_kernels dialect jobs numbers rows products draws energies updates)
list(TRANSFORM gpu_kernels REPLACE ".+" "src/device/gpu/kernels/\\0.h")
embed(gpu_kernels.inc ${gpu_kernels})

add_library(gibbsite_shared SHARED $<TARGET_OBJECTS:gibbsite_objects>)
add_library(gibbsite_static STATIC $<TARGET_OBJECTS:gibbsite_objects>)
foreach(library gibbsite_shared gibbsite_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${dependencies})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME gibbsite)
endforeach()
set_target_properties(gibbsite_static PROPERTIES EXPORT_NAME static)
# The soname changes only with a break of the C interface (docs/c.md).
set_target_properties(gibbsite_shared PROPERTIES
  EXPORT_NAME gibbsite
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
add_library(gibbsite::gibbsite ALIAS gibbsite_shared)

include(GNUInstallDirs)
include(cmake/install.cmake)
add_subdirectory(cli)

if(GIBBSITE_MPI AND NOT CMAKE_CROSSCOMPILING AND NOT SKBUILD)
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    add_subdirectory(mpi)
  endif()
endif()
if(SKBUILD)
  include(cmake/wheel.cmake)
endif()

if(GIBBSITE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
