-- Rondo from LuaJIT, with nothing but the shared library: luajit main.lua [LIBRARY]
-- A Lua kernel fills each chunk of an array, and a native one then copies it.
local ffi = require("ffi")

-- A struct that grows may be declared only as far as it is used: `struct_size` says how far.
ffi.cdef([[
  typedef struct { double* data; uint32_t dtype, ndim; int64_t shape[6], strides[6];
                   uint64_t origin; uint32_t space, flags; } tensor;
  typedef struct { const tensor* tensor; uint32_t access, reserved; } arg;
  typedef struct { const arg* tensors; const uint64_t* scalars;
                   uint32_t tensor_count, scalar_count; } args;
  typedef struct { uint32_t struct_size, core; args args; } call;
  typedef struct { uint32_t struct_size, kernel; args args; } task;
  typedef struct { int32_t status, user_code; uint64_t task; char message[496]; } failure;
  typedef struct { uint32_t struct_size, core_kind; const char* name; int32_t (*fn)(const call*);
                   void* foreign_fn; const char* signature; void *child, *user_data;
                   uint64_t scratch_bytes; void *cost_ns, *stream_fn;
                   uint32_t flags, reserved; } kernel_desc;
  typedef struct { uint32_t struct_size, flags; const char* name;
                   int32_t (*orchestration)(void*, const args*, void*);
                   const kernel_desc* kernels; uint32_t kernel_count, reserved; } callable_desc;

  int32_t rondo_worker_create(const void*, void**, failure*);
  int32_t rondo_worker_destroy(void*);
  int32_t rondo_bind_callable(void*, const callable_desc*, void**, failure*);
  void rondo_unbind_callable(void*);
  int32_t rondo_run_prepared(void*, const args*, const void*, void*, failure*);
  int32_t rondo_submit(void*, const task*, uint64_t*);
  int32_t rondo_tensor_wrap(tensor*, void*, uint32_t, uint32_t, const int64_t*);
  void* memcpy(void*, const void*, size_t);
]])
local rondo = ffi.load(arg[1] or "librondo_onboard.so.1")
local F64, IN, OUT, KERNEL_ON_CALLER = 0x14002, 1, 2, 2
local LENGTH, CHUNK = 4096, 256

local squares, copies = ffi.new("double[?]", LENGTH), ffi.new("double[?]", LENGTH)

local function square(call)
  local values, start = call.args.tensors[0].tensor.data, tonumber(call.args.scalars[0])
  for index = 0, CHUNK - 1 do
    values[index] = (start + index) ^ 2
  end
  return 0
end

-- What a struct points to must stay referenced from Lua, or the collector frees it.
local source, target = ffi.new("tensor"), ffi.new("tensor")
local shape, scalar = ffi.new("int64_t[1]", CHUNK), ffi.new("uint64_t[1]")
local filled = ffi.new("arg[1]", { { source, OUT } })
local copied = ffi.new("arg[2]", { { target, OUT }, { source, IN } })

local function orchestrate(orch)
  for start = 0, LENGTH - 1, CHUNK do
    rondo.rondo_tensor_wrap(source, squares + start, F64, 1, shape)
    rondo.rondo_tensor_wrap(target, copies + start, F64, 1, shape)
    scalar[0] = start
    rondo.rondo_submit(orch, ffi.new("task", ffi.sizeof("task"), 0, { filled, scalar, 1, 1 }), nil)
    scalar[0] = 8 * CHUNK
    rondo.rondo_submit(orch, ffi.new("task", ffi.sizeof("task"), 1, { copied, scalar, 2, 1 }), nil)
  end
  return 0
end
-- A submit may run a Lua kernel, and compiled code cannot be called back into.
jit.off(orchestrate)

local size = ffi.sizeof("kernel_desc")
local kernels = ffi.new("kernel_desc[2]", {
  -- A Lua state runs on one thread. The native kernel still uses every core.
  { struct_size = size, name = "square", fn = square, flags = KERNEL_ON_CALLER },
  { struct_size = size, foreign_fn = ffi.C.memcpy, signature = "void(ptr t0, ptr t1, u64 s0)" },
})
local desc = ffi.new("callable_desc", ffi.sizeof("callable_desc"), 0, nil, orchestrate, kernels, 2)

local worker, callable, failure = ffi.new("void*[1]"), ffi.new("void*[1]"), ffi.new("failure")
local has_run = rondo.rondo_worker_create(nil, worker, failure) == 0
  and rondo.rondo_bind_callable(worker[0], desc, callable, failure) == 0
  and rondo.rondo_run_prepared(callable[0], nil, nil, nil, failure) == 0
rondo.rondo_unbind_callable(callable[0])
rondo.rondo_worker_destroy(worker[0])

assert(has_run, ffi.string(failure.message))
for index = 0, LENGTH - 1 do
  assert(copies[index] == index ^ 2, "wrong result")
end
print("squares: correct")
