/* The core uses cJSON to read JSON, and libffi to call foreign kernels. Few programs do either, so
 * the Go package loads each at its first use, and builds where neither is installed. The headers
 * beside this one declare the part of each that the core calls. */
#ifndef RONDO_GO_LIBRARIES_H
#define RONDO_GO_LIBRARIES_H

#ifdef __cplusplus
extern "C" {
#endif

/* The library's handle, or NULL if the system lacks it. */
void* embedded_open_cjson(void);
void* embedded_open_libffi(void);

#ifdef __cplusplus
}
#endif

#endif
