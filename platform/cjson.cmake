cmake_path(GET RONDO_CJSON_LIBRARY PARENT_PATH cjson_folders)
if(WIN32 OR NOT RONDO_SHARED)
  set(cjson_flag -lcjson)
  return()
endif()

# The static libraries name cJSON as -lrondo_cjson. Debian ships no libcjson.a, so -lcjson would fail
# every `-static` link, even one that reads no JSON. Of these two stand-ins, such a link takes the
# second, which is then an empty archive.
set(cjson_link ${CMAKE_CURRENT_BINARY_DIR}/librondo_cjson)
file(CONFIGURE OUTPUT ${cjson_link}.so CONTENT "/* GNU ld script */\nINPUT(AS_NEEDED(-lcjson))\n")
find_library(RONDO_CJSON_ARCHIVE libcjson.a)
if(RONDO_CJSON_ARCHIVE)
  file(CONFIGURE OUTPUT ${cjson_link}.a CONTENT "/* GNU ld script */\nINPUT(-lcjson)\n")
else()
  file(CONFIGURE OUTPUT ${cjson_link}.a CONTENT "!<arch>\n")
endif()
install(FILES ${cjson_link}.so ${cjson_link}.a TYPE LIB)

set(cjson_flag -lrondo_cjson)
list(PREPEND cjson_folders ${CMAKE_CURRENT_BINARY_DIR})
