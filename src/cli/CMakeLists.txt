# The program reaches the runtime through include/ alone. It compiles its own copy of the JSON
# reader, which the library does not export. platform/ links these objects once a platform.
file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp ../base/json*.cpp ../base/status.cpp
  ${RONDO_PLATFORM_DIR}/libraries/json_tree.cpp ${RONDO_PLATFORM_DIR}/${system}/utf16.cpp)
file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT page.cpp DEPENDS ${page_files} COMMENT "Embedding the report's page"
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=page.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake)
add_library(rondo_cli OBJECT ${cli_sources} page.cpp)
target_include_directories(rondo_cli PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${RONDO_PLATFORM_DIR})
target_include_directories(rondo_cli SYSTEM PRIVATE ${RONDO_CJSON_INCLUDE_DIR})
target_compile_options(rondo_cli PRIVATE -Wshadow $<$<BOOL:${RONDO_SANITIZER}>:-O0>)
rondo_compile_by_folder(rondo_cli)
target_link_libraries(rondo_cli PUBLIC ${RONDO_CJSON_LIBRARY})
