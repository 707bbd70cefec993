# The kernels have one body, which src/kernels/simd/NAME.c compiles for one instruction set.
function(add_kernels name)
  set(source ${PROJECT_SOURCE_DIR}/src/kernels/simd/${name}.c)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;${ARGN}")
  target_sources(gibbsite_objects PRIVATE ${source})
endfunction()

add_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_kernels(avx2 -mavx2 -mfma -mbmi)
  target_compile_definitions(gibbsite_objects PRIVATE GBS_X86_KERNELS)
  if(GIBBSITE_SIMDE)
    add_kernels(avx512 -mavx2 -mfma -mbmi -Wno-psabi
                -include ${PROJECT_SOURCE_DIR}/tests/kernels/simde.h)
    target_compile_definitions(gibbsite_objects PRIVATE GBS_SIMDE)
  else()
    add_kernels(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mbmi
                -mprefer-vector-width=512)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  add_kernels(neon)
  target_compile_definitions(gibbsite_objects PRIVATE GBS_NEON_KERNELS)
endif()
