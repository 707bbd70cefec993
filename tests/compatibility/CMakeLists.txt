# The C program of each release, so that it also runs under the sanitizers.
file(GLOB programs CONFIGURE_DEPENDS */program.c)

foreach(program ${programs})
  get_filename_component(folder ${program} DIRECTORY)
  get_filename_component(release ${folder} NAME)
  add_executable(release_${release} ${program} ${folder}/signatures.c)
  target_link_libraries(release_${release} PRIVATE gibbsite::gibbsite m)
  add_test(NAME release_${release} COMMAND release_${release})
  # Listing the devices would load OpenCL's drivers, which are slow to start and leak.
  set_tests_properties(release_${release} PROPERTIES ENVIRONMENT OCL_ICD_VENDORS=/dev/null)
endforeach()
