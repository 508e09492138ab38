add_executable(mesh_on_host on_host.c)
target_link_libraries(mesh_on_host PRIVATE rondo::onboard)
add_test(NAME mesh.on_host COMMAND mesh_on_host)
set_tests_properties(mesh.on_host PROPERTIES TIMEOUT 60 LABELS unsanitized)
