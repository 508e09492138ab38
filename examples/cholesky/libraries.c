#include "libraries.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* The library's names in CUDA 13 and in CUDA 12. */
static void* open_library(const char* newer, const char* older) {
  void* library = dlopen(newer, RTLD_NOW);
  if (!library) library = dlopen(older, RTLD_NOW);
  if (library) return library;
  fprintf(stderr,
          "--gpu needs %s or %s: install the CUDA toolkit, or add its folder to LD_LIBRARY_PATH "
          "(%s)\n",
          newer, older, dlerror());
  exit(1);
}

static void* find_function(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function) return function;
  fprintf(stderr, "%s\n", dlerror());
  exit(1);
}

gpu_libraries load_gpu_libraries(void) {
  gpu_libraries out;
#define FIND(name, parameters) *(void**)&out.name = find_function(library, #name);
  void* library = open_library("libcublas.so.13", "libcublas.so.12");
  CUBLAS_FUNCTIONS(FIND)
  library = open_library("libcusolver.so.12", "libcusolver.so.11");
  CUSOLVER_FUNCTIONS(FIND)
#undef FIND
  return out;
}

void exit_on_library_error(int status, const char* call) {
  if (status == 0) return;
  fprintf(stderr, "%s failed with status %d\n", call, status);
  exit(1);
}
