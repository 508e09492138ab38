// Parsing: cJSON checks the grammar and unescapes strings, and its tree is then copied into Values.
#include "base/json.h"

#include <cjson/cJSON.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "base/json_scan.h"

namespace rondo::json {
namespace {

using Tree = std::unique_ptr<cJSON, decltype(&cJSON_Delete)>;

// Every parse writes a global of cJSON's, so parses take turns. The lock holds a process id, so
// that a forked child takes over from a thread that it did not inherit.
std::atomic<pid_t> parsing_process{0};

Status parse_tree(const Source& source, std::span<const char> masked, Tree& out,
                  rondo_error* error) {
  const pid_t self = getpid();
  // Acquire pairs with the release below.
  while (parsing_process.exchange(self, std::memory_order_acquire) == self) sched_yield();
  const char* stop = masked.data();
  errno = 0;
  out.reset(cJSON_ParseWithLengthOpts(masked.data(), masked.size(), &stop, 0));
  const bool starved = errno == ENOMEM;
  parsing_process.store(0, std::memory_order_release);  // Pairs with the exchange above.

  if (out != nullptr) return RONDO_OK;
  if (starved) return source.out_of_memory(error);
  const char* fault = "a comma or a colon is missing before this";
  if (*stop == ',' || *stop == '}' || *stop == ']') fault = "a value is missing before this";
  if (*stop == ':') fault = "unexpected ':'";
  return source.refuse(static_cast<size_t>(stop - masked.data()), error, "%s", fault);
}

Kind kind_of(const cJSON* node) {
  if (cJSON_IsObject(node) != 0) return Kind::kObject;
  if (cJSON_IsArray(node) != 0) return Kind::kList;
  if (cJSON_IsString(node) != 0) return Kind::kString;
  if (cJSON_IsNumber(node) != 0) return Kind::kNumber;
  return cJSON_IsBool(node) != 0 ? Kind::kBool : Kind::kNull;
}

// Walks the tree in the order written, which is the order of the tokens.
struct TreeCopier {
  const Source& source;
  const Token* next_token;
  Value* next_value;
  char* next_string;

  const char* keep(const char* text) {
    char* kept = next_string;
    next_string = std::copy_n(text, std::strlen(text) + 1, kept);
    return kept;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the scan has bounded the depth.
  void copy(const cJSON* node, const char* outer_key, Value& out) {
    out.source = &source;
    out.kind = kind_of(node);
    out.key_offset = next_token->offset;
    out.key = node->string == nullptr ? outer_key : keep(node->string);
    if (node->string != nullptr) ++next_token;
    const Token token = *next_token++;
    out.offset = token.offset;
    out.text = out.kind == Kind::kString ? std::string_view(keep(node->valuestring))
                                         : std::string_view(source.text().data() + token.offset,
                                                            token.end - token.offset);

    Value* item = next_value;
    out.first_item = item;
    out.item_count = static_cast<uint32_t>(cJSON_GetArraySize(node));
    next_value += out.item_count;
    for (const cJSON* child = node->child; child != nullptr; child = child->next) {
      copy(child, out.key, *item++);
    }
  }
};

// Sorts, since an object may have a hundred thousand keys.
Status check_unique_keys(const Value& object, Array<uint32_t>& scratch, rondo_error* error) {
  const auto members = object.items();
  const std::span order(scratch.data(), members.size());
  for (uint32_t at = 0; at < order.size(); ++at) order[at] = at;
  std::ranges::sort(order, [&](uint32_t a, uint32_t b) {
    const int comparison = std::strcmp(members[a].key, members[b].key);
    return comparison != 0 ? comparison < 0 : a < b;
  });
  for (size_t at = 1; at < order.size(); ++at) {
    const Value& member = members[order[at]];
    if (std::strcmp(members[order[at - 1]].key, member.key) != 0) continue;
    return refuse_key(member, error, "duplicate key \"%.80s\"", member.key);
  }
  return RONDO_OK;
}

}  // namespace

Status Document::parse(const Allocator& allocator, std::string_view bytes, const char* name,
                       rondo_error* error) {
  RONDO_TRY(source_.decode(allocator, bytes, name, error));
  const size_t size = source_.text().size();
  Array<char> masked;
  if (!masked.create(allocator, size + 1)) return source_.out_of_memory(error);
  Vector<Token> tokens(allocator);
  RONDO_TRY(scan(source_, tokens, masked, error));
  Tree tree(nullptr, cJSON_Delete);
  RONDO_TRY(parse_tree(source_, masked, tree, error));

  // A string is no longer unescaped and terminated than it was in its quotes.
  Array<uint32_t> scratch;
  if (!values_.create(allocator, tokens.size()) || !strings_.reserve(allocator, size) ||
      !scratch.reserve(allocator, tokens.size())) {
    return source_.out_of_memory(error);
  }
  TreeCopier{source_, tokens.data(), values_.data() + 1, strings_.data()}.copy(tree.get(), "",
                                                                               values_[0]);
  for (const Value& value : values_) {
    if (value.kind == Kind::kObject) RONDO_TRY(check_unique_keys(value, scratch, error));
  }
  return RONDO_OK;
}

}  // namespace rondo::json
