# rondo_add_plugin(<name> <source>...)
#
# Builds <name>.so or <name>.dll, a plugin that does not link the runtime. The sources include
# <rondo/plugin.h>, and one of them uses RONDO_PLUGIN_CALLABLES. <name> is a MODULE library target.
function(rondo_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE rondo::plugin)
  set_target_properties(${name} PROPERTIES
    PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # The build id gives the callables their identity. Unique symbols would prevent unloading.
  if(NOT MSVC)
    target_link_options(${name} PRIVATE LINKER:--build-id)
  endif()
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
endfunction()
