// The port contract for the part "files": what diagnostics write, and what they say of their
// source. Paths and names are UTF-8. A call that returns an int returns 0 or an errno. Any thread.
#pragma once

#include <cstdint>
#include <string_view>

namespace rondo::platform {

// Something of the system's that is open.
using Handle = intptr_t;
constexpr Handle kNoHandle = -1;

// Makes the folders that `path` lies in, as far as they are missing. Each ends in a separator.
int make_ancestors(const char* path);
int make_folder(const char* path);  // EEXIST if the name is taken.
// The handle names the same folder after a change of directory.
int open_folder(const char* path, Handle& out);
void close_folder(Handle folder);

// A name is relative to the folder, and may have slashes.
int make_folder_in(Handle folder, const char* name);
int create_file_in(Handle folder, const char* name, Handle& out);  // Empties one that exists.
int rename_in(Handle folder, const char* from, const char* to);    // Replaces one that exists.
void remove_in(Handle folder, const char* name);

// A closed pipe is EPIPE, and a file past its size limit is EFBIG. Neither ends the process.
int write_all(Handle file, std::string_view bytes);
int close_file(Handle file);

Handle standard_error();
// False if a write of 4096 bytes would still have to wait after this long.
bool await_room(Handle file, uint32_t patience_ms);

// As the system's tools show them.
uint64_t system_process_id();
uint64_t system_thread_id();

// Whether the processor's time stamp counter is steady, and the same on every core.
bool is_counter_steady();

// Has the function called in each forked child from now on. A system without fork ignores it.
void call_in_forked_children(void (*function)());

}  // namespace rondo::platform
