# The command, and a program that writes its man page. Both see the public header alone.
file(GLOB shared_sources CONFIGURE_DEPENDS *.c)
list(FILTER shared_sources EXCLUDE REGEX "/(main|manual)\\.c$")

add_library(command_objects OBJECT ${shared_sources})
target_link_libraries(command_objects PUBLIC gibbsite_static PkgConfig::JANSSON m)

add_executable(gibbsite_command main.c)
target_link_libraries(gibbsite_command PRIVATE command_objects)
set_target_properties(gibbsite_command PROPERTIES
  OUTPUT_NAME gibbsite
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS gibbsite_command)

# The writer must run on the machine that builds.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(man_page ${PROJECT_BINARY_DIR}/gibbsite.1)
  add_executable(write_manual manual.c)
  target_link_libraries(write_manual PRIVATE command_objects)
  add_custom_command(OUTPUT ${man_page} COMMAND write_manual ${man_page} DEPENDS write_manual
                     VERBATIM)
  add_custom_target(manual ALL DEPENDS ${man_page})
  install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
