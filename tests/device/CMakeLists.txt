# Mocks of NVIDIA's driver and compiler, each in a folder of its own under mock/.
function(add_mock name version)
  add_library(mock_${name} SHARED mock/${name}.c)
  target_include_directories(mock_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(mock_${name} PRIVATE m)
  set_target_properties(mock_${name} PROPERTIES
    OUTPUT_NAME ${name}
    SOVERSION ${version}
    C_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock/${name})
endfunction()

add_mock(cuda 1)
add_mock(nvrtc 13)

# test_device takes the name of a device. Sanitizers would find the leaks of OpenCL's drivers.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_test(NAME device_cuda COMMAND test_device cuda)
  set_tests_properties(device_cuda PROPERTIES ENVIRONMENT
    LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/mock/cuda:${PROJECT_BINARY_DIR}/mock/nvrtc)
  if(NOT GIBBSITE_SANITIZE)
    add_test(NAME device_opencl COMMAND test_device opencl)
  endif()
endif()
