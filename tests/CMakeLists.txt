# Each test_*.c is one cmocka program, which may include the library's inner headers.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
file(GLOB programs CONFIGURE_DEPENDS */test_*.c)

add_library(test_support STATIC ${support} $<TARGET_OBJECTS:gibbsite_objects>)
target_include_directories(test_support PUBLIC . ../include ../src)
target_link_libraries(test_support PUBLIC ${dependencies} PkgConfig::CMOCKA)

foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE test_support)
  if(NOT name STREQUAL test_device)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()

add_subdirectory(device)
add_subdirectory(fuzz)
add_subdirectory(compatibility)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(test_allocations PRIVATE LINKER:--wrap=json_loadb,--wrap=fsync)
endif()
