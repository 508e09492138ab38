// Rondo from Node, with nothing but the shared library: node main.js [LIBRARY]
// A JavaScript kernel fills each chunk of an array, and a native one then copies it.
const koffi = require("koffi");

const rondo = koffi.load(process.argv[2] ?? "librondo_onboard.so.1");
const [F64, IN, OUT, KERNEL_ON_CALLER] = [0x14002, 1, 2, 2];
const [LENGTH, CHUNK] = [4096, 256];

// A struct that grows may be declared only as far as it is used: `struct_size` says how far.
koffi.struct("Tensor", {
  data: "void*",
  dtype: "uint32",
  ndim: "uint32",
  shape: koffi.array("int64", 6),
  strides: koffi.array("int64", 6),
  origin: "uint64",
  space: "uint32",
  flags: "uint32",
});
koffi.struct("Arg", { tensor: "Tensor*", access: "uint32", reserved: "uint32" });
koffi.struct("Args", {
  tensors: "Arg*",
  scalars: "uint64*",
  count: "uint32",
  scalar_count: "uint32",
});
koffi.struct("Call", { struct_size: "uint32", core: "uint32", args: "Args" });
koffi.struct("Task", { struct_size: "uint32", kernel: "uint32", args: "Args" });
koffi.struct("Failure", {
  status: "int32",
  user_code: "int32",
  task: "uint64",
  message: koffi.array("char", 496, "String"),
});
koffi.struct("KernelDesc", {
  struct_size: "uint32",
  core_kind: "uint32",
  name: "str",
  fn: "void*",
  foreign_fn: "void*",
  signature: "str",
  child: "void*",
  user_data: "void*",
  scratch_bytes: "uint64",
  cost_ns: "void*",
  stream_fn: "void*",
  flags: "uint32",
  reserved: "uint32",
});
koffi.struct("CallableDesc", {
  struct_size: "uint32",
  flags: "uint32",
  name: "str",
  orchestration: "void*",
  kernels: "KernelDesc*",
  kernel_count: "uint32",
  reserved: "uint32",
});
const Kernel = koffi.pointer(koffi.proto("int32 Kernel(void* call)"));
const Orchestration = koffi.pointer(koffi.proto("int32 Orchestration(void*, void*, void*)"));

const create = rondo.func("int32 rondo_worker_create(void*, _Out_ void**, _Out_ Failure*)");
const destroy = rondo.func("int32 rondo_worker_destroy(void*)");
const bind = rondo.func(
  "int32 rondo_bind_callable(void*, CallableDesc*, _Out_ void**, _Out_ Failure*)",
);
const unbind = rondo.func("void rondo_unbind_callable(void*)");
const run = rondo.func("int32 rondo_run_prepared(void*, void*, void*, void*, _Out_ Failure*)");
const submit = rondo.func("int32 rondo_submit(void*, Task*, void*)");
const wrap = rondo.func("int32 rondo_tensor_wrap(_Out_ Tensor*, void*, uint32, uint32, int64*)");
const slice = rondo.func(
  "int32 rondo_tensor_slice(_Out_ Tensor*, Tensor*, uint32, int64, int64, int64)",
);
const dlsym = koffi.load("libc.so.6").func("void* dlsym(void*, str)");

// The collector must not move what tasks use, so the arrays are C memory.
const [squares, copies] = [koffi.alloc("double", LENGTH), koffi.alloc("double", LENGTH)];

function chunk(memory, start) {
  const [all, part] = [{}, {}];
  wrap(all, memory, F64, 1, [LENGTH]);
  slice(part, all, 0, start, start + CHUNK, 1);
  return part;
}

function square(pointer) {
  const { args } = koffi.decode(pointer, "Call");
  const { data } = koffi.decode(koffi.decode(args.tensors, "Arg").tensor, "Tensor");
  const start = Number(koffi.decode(args.scalars, "uint64"));
  const values = Array.from({ length: CHUNK }, (_, index) => (start + index) ** 2);
  koffi.encode(data, "double", values, CHUNK);
  return 0;
}

function orchestrate(orch) {
  const add = (kernel, tensors, scalars) => {
    const args = { tensors, scalars, count: tensors.length, scalar_count: scalars.length };
    submit(orch, { struct_size: koffi.sizeof("Task"), kernel, args }, null);
  };
  for (let start = 0; start < LENGTH; start += CHUNK) {
    const [source, target] = [chunk(squares, start), chunk(copies, start)];
    const copied = [
      { tensor: target, access: OUT },
      { tensor: source, access: IN },
    ];
    add(0, [{ tensor: source, access: OUT }], [start]);
    add(1, copied, [8 * CHUNK]);
  }
  return 0;
}

const struct_size = koffi.sizeof("KernelDesc");
const kernels = [
  // JavaScript runs on one thread. The native kernel still uses every core.
  { struct_size, name: "square", fn: koffi.register(square, Kernel), flags: KERNEL_ON_CALLER },
  { struct_size, foreign_fn: dlsym(null, "memcpy"), signature: "void(ptr t0, ptr t1, u64 s0)" },
];
const desc = {
  struct_size: koffi.sizeof("CallableDesc"),
  orchestration: koffi.register(orchestrate, Orchestration),
  kernels,
  kernel_count: kernels.length,
};

const [worker, callable, failure] = [[null], [null], {}];
const failed =
  create(null, worker, failure) ||
  bind(worker[0], desc, callable, failure) ||
  run(callable[0], null, null, null, failure);
unbind(callable[0]);
destroy(worker[0]);

const isRight = koffi
  .decode(copies, "double", LENGTH)
  .every((value, index) => value === index ** 2);
console.log(failed ? failure.message : isRight ? "squares: correct" : "wrong result");
process.exitCode = failed || !isRight ? 1 : 0;
