#include "callable/plugin.h"

#include <cstdio>
#include <cstring>

#include "callable/identity.h"
#include "loader.h"
#include "parts.h"

namespace rondo {
namespace {

constexpr unsigned kLastAbiProbed = RONDO_ABI_VERSION + 32;

// The lock lives in the plugin, as two runtime libraries share nothing else. It is held for a few
// instructions.
class LinkLock {
 public:
  explicit LinkLock(rondo_plugin_link& link) : word_(&link.lock) {
    // Pairs with the release in the destructor.
    while (__atomic_exchange_n(word_, 1, __ATOMIC_ACQUIRE) != 0) {
    }
  }
  LinkLock(const LinkLock&) = delete;
  LinkLock& operator=(const LinkLock&) = delete;
  // Pairs with the acquire in the constructor.
  ~LinkLock() { __atomic_store_n(word_, 0, __ATOMIC_RELEASE); }

 private:
  uint32_t* word_;
};

template <class Function>
Function find_function([[maybe_unused]] void* library, [[maybe_unused]] const char* name) {
  if constexpr (!platform::kHasLoader) {
    return nullptr;
  } else {
    return reinterpret_cast<Function>(platform::find_symbol(library, name));
  }
}

Status refuse_abi(unsigned version, rondo_error* error) {
  return fail(error, RONDO_UNSUPPORTED, "built for the newer ABI version %u; this runtime has %d",
              version, RONDO_ABI_VERSION);
}

}  // namespace

Plugin::~Plugin() {
  if (!platform::kHasLoader) return;
  if (attached_) {
    const LinkLock lock(*link_);
    --link_->users;
  }
  if (library_ != nullptr) platform::close_library(library_);
}

Status Plugin::open(const char* path, rondo_error* error) {
  if (!platform::kHasLoader) return fail(error, RONDO_UNSUPPORTED, "this build loads no plugins");
  if (path[0] == '\0') return fail(error, RONDO_INVALID_ARGUMENT, "the path is empty");
  RONDO_TRY(platform::open_library(path, &library_, error));
  RONDO_TRY(find_entry(error));
  list_ = find_function<decltype(list_)>(library_, "rondo_plugin_list_v1");
  if (auto link = find_function<rondo_plugin_link* (*)()>(library_, "rondo_plugin_link_v1")) {
    link_ = link();
    if (link_->abi_version > RONDO_ABI_VERSION) return refuse_abi(link_->abi_version, error);
    if (link_->api_size > sizeof(rondo_api)) {
      return fail(
          error, RONDO_UNSUPPORTED,
          "built for a newer release: its ABI has a table of %u bytes, and Rondo %s has %zu",
          link_->api_size, rondo_version(), sizeof(rondo_api));
    }
  }
  return platform::hash_build(reinterpret_cast<const void*>(entry_), &build_, error);
}

Status Plugin::find_entry(rondo_error* error) {
  entry_ = find_function<rondo_plugin_fn>(library_, "rondo_plugin_v1");
  if (entry_ != nullptr) return RONDO_OK;
  for (unsigned version = RONDO_ABI_VERSION + 1; version <= kLastAbiProbed; ++version) {
    char symbol[32];
    (void)std::snprintf(symbol, sizeof symbol, "rondo_plugin_v%u", version);
    if (find_function<rondo_plugin_fn>(library_, symbol) != nullptr)
      return refuse_abi(version, error);
  }
  return fail(error, RONDO_NOT_FOUND,
              "it does not export the symbol rondo_plugin_v1; see RONDO_PLUGIN_CALLABLES");
}

Status Plugin::attach(rondo_error* error) {
  const rondo_api* own = rondo_get_api(RONDO_ABI_VERSION);
  const LinkLock lock(*link_);
  if (link_->api != own) {
    if (link_->users != 0) {
      return fail(error, RONDO_INVALID_STATE,
                  "another Rondo library in this process (%s) is using it; unbind its callables "
                  "there first, or load a copy of the file",
                  link_->api->platform_name());
    }
    link_->api = own;
  }
  ++link_->users;
  attached_ = true;
  return RONDO_OK;
}

Status Plugin::resolve(const char* name, const rondo_callable_desc** out, rondo_error* error) {
  if (!platform::kHasLoader) return RONDO_UNSUPPORTED;
  if (link_ != nullptr) RONDO_TRY(attach(error));
  *out = nullptr;
  const Status status = entry_(rondo_get_api(RONDO_ABI_VERSION), name, out);
  if (status == RONDO_NOT_FOUND) return refuse_name(name, error);
  if (status == RONDO_UNSUPPORTED) {
    return fail(error, status, "it refused \"%s\" as unsupported; it may need an ABI newer than %d",
                name, RONDO_ABI_VERSION);
  }
  if (status != RONDO_OK) {
    const bool is_failure = is_known_failure(status);
    return fail(error, is_failure ? status : Status{RONDO_INVALID_ARGUMENT},
                "rondo_plugin_v1 returned %d (%s) for \"%s\"", status, status_name(status), name);
  }
  if (*out != nullptr) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT, "rondo_plugin_v1 gave no desc for \"%s\"", name);
}

Status Plugin::refuse_name(const char* name, rondo_error* error) const {
  constexpr uint32_t kMostShown = 8;
  char known[256] = "";
  for (uint32_t i = 0; i <= kMostShown; ++i) {
    const rondo_callable_desc* desc = listed(i);
    if (desc == nullptr) break;
    const char* shown = desc->name == nullptr ? "(unnamed)" : desc->name;
    const size_t used = std::strlen(known);
    (void)std::snprintf(known + used, sizeof known - used, "%s%s", i == 0 ? "; it has " : ", ",
                        i == kMostShown ? "..." : shown);
  }
  return fail(error, RONDO_NOT_FOUND, "no callable named \"%s\"%s", name, known);
}

const rondo_callable_desc* Plugin::listed(uint32_t index) const {
  return list_ == nullptr ? nullptr : list_(index);
}

uint64_t Plugin::identity(const char* name) const {
  return platform::kHasLoader ? callable_identity(build_, name) : 0;
}

Status blame_plugin(const char* path, Status status, rondo_error* error) {
  if (status == RONDO_OK) return status;
  // The end of a long path says the most, and must leave room for the cause.
  constexpr size_t kMostShown = 200;
  const size_t length = std::strlen(path);
  const size_t cut = length > kMostShown ? length - kMostShown : 0;
  return prefix(error, status, "plugin \"%s%s\": ", cut == 0 ? "" : "...", path + cut);
}

}  // namespace rondo
