# The extension module ferrule._core, with the library linked into it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB extension_sources CONFIGURE_DEPENDS python/ext/*.c)
Python_add_library(_core MODULE WITH_SOABI ${extension_sources})

# A small operation passes through some thirty functions, and takes a sixth less time if the linker
# may inline them. An archive for that suits only its own compiler, so it is not the installed one.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_inline_when_linking)
if(can_inline_when_linking AND NOT FERRULE_SANITIZE)
  add_library(ferrule_inlined STATIC ${sources} ${kernel_objects})
  target_include_directories(ferrule_inlined INTERFACE include)
  target_link_libraries(ferrule_inlined PRIVATE ferrule_internals ${system_libraries})
  set_target_properties(ferrule_inlined _core PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  target_link_libraries(_core PRIVATE ferrule_inlined)
  # On x86, GCC clears and copies structs with string instructions, which are slow to start.
  include(CheckCCompilerFlag)
  set(by_vectors vector_loop:256:noalign,libcall:-1:noalign)
  check_c_compiler_flag(-mmemset-strategy=${by_vectors} can_choose_how_to_copy)
  if(can_choose_how_to_copy)
    target_link_options(_core PRIVATE -mmemset-strategy=${by_vectors} -mmemcpy-strategy=${by_vectors})
  endif()
else()
  target_link_libraries(_core PRIVATE ferrule_static)
endif()
# Keeping the library's symbols private makes each call into it a direct one.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  set_target_properties(ferrule ferrule_static ferrule_objects PROPERTIES EXCLUDE_FROM_ALL ON)
  install(TARGETS _core DESTINATION ferrule)
  install(DIRECTORY include/ferrule DESTINATION ferrule/include)
elseif(NOT FERRULE_SANITIZE)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/ferrule)
endif()
