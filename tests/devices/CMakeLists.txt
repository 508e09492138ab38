# The cases that every kind of device must pass. A backend is linked to them; see backend.h.
set(device_sources failures.cpp movement.cpp overlapping.cpp random_programs.cpp)
add_library(rondo_device_cases OBJECT rig.cpp ${device_sources})
target_link_libraries(rondo_device_cases PUBLIC rondo_catch)
rondo_compile_by_folder(rondo_device_cases)

add_executable(rondo_devices_sim sim_backend.cpp modelled.cpp diagnostics.cpp)
target_link_libraries(rondo_devices_sim PRIVATE rondo_device_cases rondo_harness rondo::sim)
rondo_add_cases(devices.sim rondo_devices_sim "" ${device_sources} modelled.cpp diagnostics.cpp)
