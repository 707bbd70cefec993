# What pip installs: the library within the package, and the command beside Python's own.
# A wheel holds no links, so the library's file goes by its plain name.
set_property(TARGET gibbsite_shared PROPERTY VERSION)
set_property(TARGET gibbsite_shared PROPERTY SOVERSION)
install(TARGETS gibbsite_shared LIBRARY DESTINATION gibbsite COMPONENT python)
install(PROGRAMS $<TARGET_FILE:gibbsite_command> DESTINATION ${SKBUILD_SCRIPTS_DIR}
        COMPONENT python)
