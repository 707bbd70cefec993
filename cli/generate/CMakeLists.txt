# The man page, docs/commands.md and the shells' completion, written from the same tables as the help.
add_executable(generate main.c manual.c markdown.c completion.c)
target_link_libraries(generate PRIVATE command_objects)

set(stem ${PROJECT_BINARY_DIR}/gibbsite)
set(generated ${stem}.1 ${stem}.bash ${stem}.fish ${PROJECT_BINARY_DIR}/commands.md)
add_custom_command(OUTPUT ${generated} COMMAND generate DEPENDS generate
                   WORKING_DIRECTORY ${PROJECT_BINARY_DIR} VERBATIM)
add_custom_target(manual ALL DEPENDS ${generated})

install(FILES ${stem}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${stem}.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME gibbsite)
install(FILES ${stem}.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
