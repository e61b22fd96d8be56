# Looks for the toolkit's headers, quietly. NVIDIA's libraries are opened at run time, never linked.
# Gives SCOPETAB_HAVE_CUDA (here, in the top folder, and to C as 0 or 1) and the target
# scopetab_cuda_headers. -DCUDAToolkit_ROOT=DIR or CUDA_HOME picks a toolkit.
set(SCOPETAB_HAVE_CUDA 0)
set(cuda_root "")
if(SCOPETAB_WITH_CUDA AND NOT CMAKE_CROSSCOMPILING)
  find_program(SCOPETAB_NVCC nvcc
               HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME
               PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(SCOPETAB_NVCC)
    get_filename_component(cuda_root ${SCOPETAB_NVCC} REALPATH)
    get_filename_component(cuda_root ${cuda_root}/../.. ABSOLUTE)
  endif()
  # pip has fetched NVIDIA's header packages, so a wheel does not depend on the machine's toolkit.
  if(SKBUILD AND NOT CUDAToolkit_ROOT)
    execute_process(COMMAND ${Python3_EXECUTABLE} -c "import nvidia.cu13 as p; print(*p.__path__, sep=';')"
                    OUTPUT_VARIABLE cuda_packages OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  set(cuda_places HINTS ${cuda_packages} ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ${cuda_root}
                  PATHS /usr/local/cuda
                  PATH_SUFFIXES include extras/CUPTI/include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
  find_path(SCOPETAB_CUDA_INCLUDE_DIR cuda_runtime_api.h ${cuda_places})
  find_path(SCOPETAB_CUPTI_INCLUDE_DIR cupti.h ${cuda_places})
  if(EXISTS ${SCOPETAB_CUDA_INCLUDE_DIR}/cuda.h AND SCOPETAB_CUPTI_INCLUDE_DIR)
    file(STRINGS ${SCOPETAB_CUDA_INCLUDE_DIR}/cuda.h cuda_version REGEX "^#define CUDA_VERSION 1[23]...$")
    if(cuda_version)
      set(SCOPETAB_HAVE_CUDA 1)
      message(STATUS "scopetab: CUDA's headers: ${SCOPETAB_CUPTI_INCLUDE_DIR}")
    endif()
  endif()
endif()
set(SCOPETAB_HAVE_CUDA ${SCOPETAB_HAVE_CUDA} PARENT_SCOPE)

add_library(scopetab_cuda_headers INTERFACE)
if(SCOPETAB_HAVE_CUDA)
  target_include_directories(scopetab_cuda_headers SYSTEM INTERFACE
                             ${SCOPETAB_CUPTI_INCLUDE_DIR} ${SCOPETAB_CUDA_INCLUDE_DIR})
  scopetab_sources(cuda_sources source/cuda/cupti)
else()
  scopetab_sources(cuda_sources source/cuda/absent)
endif()
target_sources(scopetab_objects PRIVATE ${cuda_sources})
target_link_libraries(scopetab_objects PUBLIC scopetab_cuda_headers)
target_compile_definitions(scopetab_objects PUBLIC SCOPETAB_HAVE_CUDA=${SCOPETAB_HAVE_CUDA})
set_property(SOURCE source/cuda/library.c APPEND PROPERTY COMPILE_DEFINITIONS SCOPETAB_CUDA_ROOT="${cuda_root}")

include(${CMAKE_CURRENT_LIST_DIR}/counters/part.cmake OPTIONAL)
