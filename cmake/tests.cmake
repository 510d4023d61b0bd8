# A cmocka program for each tests/c/SUBJECT/test_*.c. The subjects are the folders of src/, and
# library/ for the promises that span them all. The examples run as tests too.
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS tests/c/*/test_*.c)
file(GLOB support_sources CONFIGURE_DEPENDS tests/c/support/*.c)

add_library(test_environment INTERFACE)
target_include_directories(test_environment INTERFACE tests/c/support ${CMOCKA_INCLUDE_DIR})
target_compile_definitions(test_environment INTERFACE FR_TOY_PLUGIN="$<TARGET_FILE:plugin_toy>"
                           FR_IS_EMULATED=$<BOOL:${CMAKE_CROSSCOMPILING}>)
target_link_libraries(test_environment INTERFACE ferrule_internals ferrule_static ${CMOCKA_LIBRARY})
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC test_environment)

# tests/c/support/faults.c stands between the library and these, to make them fail.
foreach(function malloc calloc realloc strdup posix_memalign aligned_alloc mmap)
  target_link_options(test_environment INTERFACE LINKER:--wrap=${function},-u,__wrap_${function})
endforeach()

foreach(source IN LISTS test_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} plugin_toy)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
                       "FERRULE_VERIFY=1;FERRULE_GENERIC=0;FERRULE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache")
endforeach()

target_link_options(test_cgroups PRIVATE LINKER:--wrap=fopen)
target_link_options(test_linalg PRIVATE LINKER:--wrap=dlopen)

file(GLOB public_headers CONFIGURE_DEPENDS include/ferrule/*)
add_custom_command(
  OUTPUT public_calls.h
  COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_C_COMPILER} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
          -P ${CMAKE_CURRENT_LIST_DIR}/list_calls.cmake
  DEPENDS ${public_headers} ${CMAKE_CURRENT_LIST_DIR}/list_calls.cmake
  VERBATIM)
target_sources(test_bad_arguments PRIVATE public_calls.h)
target_include_directories(test_bad_arguments PRIVATE ${PROJECT_BINARY_DIR})

foreach(source IN LISTS example_sources)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES ENVIRONMENT FERRULE_VERIFY=1)
endforeach()

# These use the default device, so they run on each back end that the machine has. Each must give
# the answer of its twin in Python.
set(spectral_flow_answer "across the layers 1\\.3691")
set(noisy_fit_answer "1\\.0586 standard errors")
foreach(name spectral_flow noisy_fit)
  foreach(backend native opencl cuda)
    add_test(NAME ${name}_on_${backend} COMMAND example_${name})
    set_tests_properties(${name}_on_${backend} PROPERTIES
                         ENVIRONMENT "FERRULE_VERIFY=1;FERRULE_DEVICE=${backend}"
                         PASS_REGULAR_EXPRESSION "${${name}_answer}\n.* on ${backend}"
                         SKIP_REGULAR_EXPRESSION "no device matches")
  endforeach()
endforeach()
if(CMAKE_CROSSCOMPILING) # there is no LAPACK for the other processor
  set_tests_properties(example_noisy_fit noisy_fit_on_native PROPERTIES DISABLED ON)
endif()
