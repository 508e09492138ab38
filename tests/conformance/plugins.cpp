#include <rondo/api.h>

#include <filesystem>
#include <fstream>

#include "support/harness.h"

using namespace harness;
namespace fs = std::filesystem;

namespace {

// With its drive, on Windows, since some cases move to another.
const std::string kBuiltFolder = fs::absolute(RONDO_TEST_PLUGINS).string();

std::string built(const std::string& name) {
  return kBuiltFolder + "/" + name + RONDO_PLUGIN_SUFFIX;
}

struct Bound : Outcome {
  std::unique_ptr<rondo_callable, decltype(&rondo_unbind_callable)> callable{nullptr,
                                                                             rondo_unbind_callable};

  Bound(rondo_worker* worker, const std::string& library, const char* name,
        rondo_callable_desc desc = sized<rondo_callable_desc>()) {
    desc.library = library.empty() ? nullptr : library.c_str();
    desc.name = name;
    rondo_callable* out = nullptr;
    status = rondo_bind_callable(worker, &desc, &out, &error);
    callable.reset(out);
  }

  int32_t apply(int32_t value) {
    const Arguments arguments({inout(strided(&value, RONDO_I32, {1}, {1}))});
    status = rondo_run_prepared(callable.get(), arguments.get(), nullptr, &stats, &error);
    return value;
  }

  uint64_t identity() const { return rondo_callable_identity(callable.get()); }
};

// The current directory, for as long as this lives, is a new one.
class InScratchFolder {
 public:
  InScratchFolder() { fs::current_path(folder_); }
  ~InScratchFolder() {
    fs::current_path(before_);
    std::error_code ignored;  // Windows removes no file that is still loaded.
    fs::remove_all(folder_, ignored);
  }

 private:
  fs::path before_ = fs::current_path();
  fs::path folder_ = path_of(make_scratch_folder());
};

}  // namespace

TEST_CASE("the table is the library's own functions") {
  const rondo_api* api = rondo_get_api(RONDO_ABI_VERSION);
  REQUIRE(api != nullptr);
  CHECK(api->struct_size == sizeof(rondo_api));
  CHECK(api->abi_version == RONDO_ABI_VERSION);
  CHECK(api->platform_name() == rondo_platform_name());
  CHECK(rondo_get_api(RONDO_ABI_VERSION + 1) == nullptr);
}

TEST_CASE("plugins in C, in C++ and by hand all run") {
  Chip chip;
  Bound odd(chip, built("sample"), "odd");
  CHECK_OK(odd);
  CHECK(odd.apply(20) == 41);
  CHECK(Bound(chip, built("sample_cpp"), "even").apply(20) == 40);
  CHECK(Bound(chip, built("handwritten"), "answer").apply(0) == 42);

  odd.apply(-1);
  CHECK(odd.status == RONDO_KERNEL_FAILED);
  CHECK(odd.error.user_code == 7);
  CHECK_THAT(odd.message(), contains("a negative value"));
}

TEST_CASE("a plugin stays loaded exactly while a callable uses it, however many do") {
  Chip chip;
#ifdef _WIN32  // MinGW's C++ library can start threads, so a plugin that holds it stays loaded.
  const std::string path = built("sample"), name = "odd";
#else
  const std::string path = built("sample_cpp"), name = "even";
#endif
  std::vector<Bound> callables;
  for (int i = 0; i < 1100; ++i) REQUIRE(callables.emplace_back(chip, path, name.c_str()).callable);
  callables.erase(callables.begin(), callables.end() - 1);
  CHECK(callables[0].apply(4) == (name == "odd" ? 9 : 8));
  chip.destroy();
  CHECK(is_library_loaded(path));
  callables.clear();
  CHECK_FALSE(is_library_loaded(path));
}

TEST_CASE("threads may bind one plugin at once") {
  std::atomic<int> right = 0;
  const auto work = [&] {
    Chip chip({.cores = 1});
    for (int i = 0; i < 20; ++i) right += Bound(chip, built("sample"), "odd").apply(i) == 2 * i + 1;
  };
  // Held throughout: the sanitizers cannot see the loader's lock between an unload and a load.
  Chip chip({.cores = 1});
  const Bound held(chip, built("sample"), "odd");
  std::thread other(work);
  work();
  other.join();
  CHECK(right == 40);
}

TEST_CASE("a refused plugin's message says why, and nothing stays loaded") {
  const InScratchFolder scratch;
  std::ofstream("text.so") << std::string(200, 'x');
  fs::copy_file(built("sample"), "cut.so");
  fs::resize_file("cut.so", 5000);
  const struct {
    std::string path;
    const char* name;
    rondo_status status;
    const char* message;
  } cases[] = {
      {"./absent.so", "odd", RONDO_NOT_FOUND, "no such file"},
      {"absent.so", "odd", RONDO_NOT_FOUND, "No such file"},
      {"./", "odd", RONDO_INVALID_ARGUMENT, "not a regular file"},
      {"text.so", "odd", RONDO_INVALID_ARGUMENT, "not a shared object"},
      {"cut.so", "odd", RONDO_INVALID_ARGUMENT, "truncated"},
      {built("no_entry"), "odd", RONDO_NOT_FOUND, "rondo_plugin_v1"},
#ifdef __linux__  // A DLL cannot be linked with a symbol missing.
      {built("unresolved"), "answer", RONDO_NOT_FOUND, "rondo_not_a_function"},
#endif
      {built("sample"), "od", RONDO_NOT_FOUND, "no callable named \"od\"; it has odd, platform"},
      {built("sample"), nullptr, RONDO_INVALID_ARGUMENT, "name"},
      {built("handwritten"), "odd", RONDO_NOT_FOUND, "no callable named \"odd\""},
      {built("handwritten"), "nothing", RONDO_INVALID_ARGUMENT, "no desc"},
      {built("handwritten"), "broken", RONDO_INVALID_ARGUMENT, "orchestration"},
      {built("newer_abi"), "answer", RONDO_UNSUPPORTED, "newer ABI version 2"},
      {built("newer_release"), "answer", RONDO_UNSUPPORTED, "newer release"}};
  Chip chip;
  for (const auto& refusal : cases) {
    const Bound bound(chip, refusal.path, refusal.name);
    CHECK_STATUS(bound, refusal.status);
    CHECK_THAT(bound.message(), contains(refusal.message));
    CHECK_THAT(bound.message(), contains(fs::path(refusal.path).filename().string()));
    CHECK_FALSE(is_library_loaded(refusal.path));
  }
}

TEST_CASE("a bare name is the file in the current directory") {
  Chip chip;
  const InScratchFolder first;
  fs::copy_file(built("sample"), "mine.so");
  Bound odd(chip, "mine.so", "odd");
  const InScratchFolder second;
  fs::copy_file(built("sample_cpp"), "mine.so");
  CHECK(Bound(chip, "mine.so", "even").apply(3) == 6);
  CHECK(odd.apply(3) == 7);
}

TEST_CASE("an identity depends on the build and the name alone") {
  Chip chip;
  const InScratchFolder scratch;
  std::vector<uint64_t> identities;
  for (const std::string build : {"sample", "sample_without_id"}) {
    const std::string copy = build + ".copy";
    fs::copy_file(built(build), copy);
    for (const char* name : {"odd", "platform"}) {
      identities.push_back(Bound(chip, built(build), name).identity());
      CHECK(Bound(chip, copy, name).identity() == identities.back());
    }
  }
  auto desc = sized<rondo_callable_desc>();
  desc.orchestration = [](rondo_orch*, const rondo_args*, void*) { return 0; };
  CHECK(Bound(chip, "", "a", desc).identity() == 0xAF63DC4C8601EC8C);  // FNV-1a of "a".
  identities.push_back(Bound(chip, "", "odd", desc).identity());
  identities.push_back(rondo_callable_identity(nullptr));
  std::sort(identities.begin(), identities.end());
  CHECK(std::unique(identities.begin(), identities.end()) == identities.end());
}

TEST_CASE("the binder's desc adds flags and a release to the plugin's") {
  Chip chip;
  int releases = 0;
  auto desc = sized<rondo_callable_desc>();
  desc.flags = RONDO_CALLABLE_STATIC_GRAPH;
  desc.user_data = &releases;
  desc.release = [](void* count) { ++*static_cast<int*>(count); };
  {
    Bound odd(chip, built("sample"), "odd", desc);
    CHECK(odd.apply(1) == 3);
    CHECK(odd.stats.replay_miss != RONDO_MISS_NOT_STATIC);
    CHECK(releases == 0);
  }
  CHECK(releases == 1);
  CHECK(Bound(chip, built("absent"), "odd", desc).status == RONDO_NOT_FOUND);
  CHECK(releases == 2);
  desc.orchestration = [](rondo_orch*, const rondo_args*, void*) { return 0; };
  CHECK(Bound(chip, built("sample"), "odd", desc).status == RONDO_INVALID_ARGUMENT);
  CHECK(releases == 3);
}

TEST_CASE("binding a plugin survives the failure of each allocation") {
  bool refused = true;
  for (uint64_t served = 0; refused; ++served) {
    TrackingAllocator allocator;
    {
      Chip chip({.cores = 1, .allocator = allocator.hooks()});
      allocator.refuse(allocator.request_count() + served, 1);
      const Bound odd(chip, built("sample"), "odd");
      refused = allocator.refusal_count() != 0;
      CHECK_STATUS(odd, refused ? RONDO_OUT_OF_MEMORY : RONDO_OK);
    }
    CHECK(allocator.balanced());
    CHECK_FALSE(is_library_loaded(built("sample")));
  }
}

TEST_CASE("a plugin's callables and kernels can be listed") {
  rondo_plugin* plugin = nullptr;
  REQUIRE(rondo_plugin_open(built("sample").c_str(), 0, &plugin, nullptr) == RONDO_OK);
  CHECK(rondo_plugin_callable_count(plugin) == 2);
  auto callable = sized<rondo_callable_desc>();
  auto kernel = sized<rondo_kernel_desc>();
  uint64_t identity = 0;
  REQUIRE(rondo_plugin_callable(plugin, 0, &callable, &identity, nullptr) == RONDO_OK);
  CHECK(std::string(callable.name) == "odd");
  CHECK(callable.kernel_count == 2);
  CHECK(identity == Bound(Chip(), built("sample"), "odd").identity());
  REQUIRE(rondo_plugin_kernel(plugin, 0, 1, &kernel, nullptr) == RONDO_OK);
  CHECK(std::string(kernel.signature) == "void(i32* t0, i32 t0.size)");
  CHECK(rondo_plugin_callable(plugin, 2, &callable, nullptr, nullptr) == RONDO_INVALID_ARGUMENT);
  CHECK(rondo_plugin_kernel(plugin, 1, 0, &kernel, nullptr) == RONDO_INVALID_ARGUMENT);
  rondo_plugin_close(plugin);
  CHECK_FALSE(is_library_loaded(built("sample")));

  REQUIRE(rondo_plugin_open(built("handwritten").c_str(), 0, &plugin, nullptr) == RONDO_OK);
  CHECK(rondo_plugin_callable_count(plugin) == 0);
  rondo_plugin_close(plugin);
  CHECK(rondo_plugin_open("", 0, &plugin, nullptr) == RONDO_INVALID_ARGUMENT);
  CHECK(plugin == nullptr);
}

#ifdef __linux__
TEST_CASE("a rebuilt plugin runs its new code, although the old one stays loaded") {
  const InScratchFolder folder;
  Chip chip({.cores = 1});
  const auto install = [](const std::string& name) {
    fs::remove("work.so");  // As a linker does.
    fs::copy_file(built(name), "work.so");
  };
  install("resident_1");
  CHECK(Bound(chip, "./work.so", "add").apply(10) == 11);
  REQUIRE(is_library_loaded(fs::absolute("work.so")));

  install("resident_2");
  Bound second(chip, "./work.so", "add");
  CHECK(second.apply(10) == 12);
  CHECK(Bound(chip, "work.so", "add").apply(10) == 14);  // The same copy, on its second call.

  install("sample");
  const uint64_t identity = Bound(chip, built("sample"), "odd").identity();
  CHECK(Bound(chip, "./work.so", "odd").identity() == identity);
  CHECK(second.apply(10) == 16);
}

TEST_CASE("overwriting a loaded plugin's file neither crashes it nor changes its code") {
  const InScratchFolder folder;
  Chip chip({.cores = 1});
  const auto overwrite = [](const std::string& name) {  // As cp does.
    std::ofstream("work.so") << std::ifstream(built(name)).rdbuf();
  };
  overwrite("sample");
  {
    Bound odd(chip, "./work.so", "odd");
    fs::resize_file("work.so", 0);
    CHECK(odd.apply(3) == 7);
    overwrite("handwritten");
    CHECK(odd.apply(4) == 9);
    const Bound early(chip, "./work.so", "answer");
    CHECK_STATUS(early, RONDO_INVALID_STATE);
    CHECK_THAT(early.message(), contains("overwritten"));
    overwrite("sample");
    CHECK(Bound(chip, "./work.so", "odd").apply(5) == 11);
    overwrite("handwritten");
  }
  CHECK(Bound(chip, "./work.so", "answer").apply(0) == 42);
}

TEST_CASE("a rebuilt plugin never reads the variables of the old one") {
  const InScratchFolder folder;
  Chip chip({.cores = 1});
  fs::copy_file(built("unique_1"), "work.so");
  CHECK(Bound(chip, "./work.so", "add").apply(10) == 11);
  fs::remove("work.so");
  fs::copy_file(built("unique_2"), "work.so");
  Bound rebuilt(chip, "./work.so", "add");
  if (rebuilt.status == RONDO_OK) {  // Clang makes no unique symbols.
    CHECK(rebuilt.apply(10) == 12);
  } else {
    CHECK(rebuilt.status == RONDO_INVALID_STATE);
    CHECK_THAT(rebuilt.message(), contains("-fno-gnu-unique"));
  }
}
#endif

// A file that is loaded can be renamed on every system, but not removed.
TEST_CASE("a plugin in the place of one that is in use is the new one, or is refused") {
  const InScratchFolder folder;
  Chip chip({.cores = 1});
  fs::copy_file(built("sample"), "work.so");
  {
    Bound old(chip, "./work.so", "odd");
    fs::rename("work.so", "old.so");
    fs::copy_file(built("handwritten"), "work.so");
    Bound early(chip, "./work.so", "answer");
#ifdef _WIN32
    CHECK_STATUS(early, RONDO_INVALID_STATE);
    CHECK_THAT(early.message(), contains("an earlier build of it is still loaded"));
#else
    CHECK(early.apply(0) == 42);
#endif
    CHECK(old.apply(3) == 7);
  }
  CHECK(Bound(chip, "./work.so", "answer").apply(0) == 42);
}
