# find_package(gibbsite) gives the shared library, gibbsite::gibbsite.
# With COMPONENTS static it also gives gibbsite::static, and finds what that one links to.
include("${CMAKE_CURRENT_LIST_DIR}/gibbsite_shared_targets.cmake")

if("static" IN_LIST gibbsite_FIND_COMPONENTS)
  enable_language(C) # CMake finds some of them only for the languages in use
  include(CMakeFindDependencyMacro)
  find_dependency(ZLIB)
  find_dependency(PNG)
  find_dependency(JPEG)
  find_dependency(Iconv)
  find_dependency(Threads)
  find_dependency(PkgConfig)
  pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
  pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
  include("${CMAKE_CURRENT_LIST_DIR}/gibbsite_static_targets.cmake")
endif()
