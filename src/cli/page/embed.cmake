# Joins the page's files into one C++ source: cmake -DOUTPUT=FILE -P embed.cmake
cmake_minimum_required(VERSION 3.22)

# The scripts are modules, for the linters. In this order and without their imports they make one.
foreach(module format dom model painter rows panel timeline search sections main)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${module}.js text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
  string(APPEND script "${text}")
endforeach()
file(READ ${CMAKE_CURRENT_LIST_DIR}/report.css style)
file(READ ${CMAKE_CURRENT_LIST_DIR}/report.html page)
string(REPLACE "@data@" ")page\";\nconst char* const kPageAfterData = R\"page(" page "${page}")
string(REPLACE "@style@" "${style}" page "${page}")
string(REPLACE "@script@" "${script}" page "${page}")
file(WRITE ${OUTPUT} "#include \"cli/report_page.h\"
namespace rondo::cli {
const char* const kPageBeforeData = R\"page(${page})page\";
}
")
