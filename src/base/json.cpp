// Parsing: the parser of text.h checks the grammar and unescapes strings, and its tree is then
// copied into Values.
#include "base/json.h"

#include <cerrno>

#include "base/json_scan.h"

namespace rondo::json {
namespace {

using Tree = std::unique_ptr<platform::JsonNode, decltype(&platform::free_json)>;

Status parse_tree(const Source& source, std::span<const char> masked, Tree& out,
                  rondo_error* error) {
  platform::JsonNode* root = nullptr;
  const char* stop = nullptr;
  const int failure = platform::parse_json(masked, root, stop);
  out.reset(root);
  if (failure == 0) return RONDO_OK;
  if (failure == ENOMEM) return source.out_of_memory(error);
  const char* fault = "a comma or a colon is missing before this";
  if (*stop == ',' || *stop == '}' || *stop == ']') fault = "a value is missing before this";
  if (*stop == ':') fault = "unexpected ':'";
  return source.refuse(static_cast<size_t>(stop - masked.data()), error, "%s", fault);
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
  void copy(const platform::JsonFields& node, const char* outer_key, Value& out) {
    out.source = &source;
    out.kind = node.kind;
    out.key_offset = next_token->offset;
    out.key = node.key == nullptr ? outer_key : keep(node.key);
    if (node.key != nullptr) ++next_token;
    const Token token = *next_token++;
    out.offset = token.offset;
    out.text = out.kind == Kind::kString ? std::string_view(keep(node.string))
                                         : std::string_view(source.text().data() + token.offset,
                                                            token.end - token.offset);

    Value* item = next_value;
    out.first_item = item;
    out.item_count = node.item_count;
    next_value += out.item_count;
    for (const platform::JsonNode* next = node.first_item; next != nullptr;) {
      const platform::JsonFields child = platform::fields_of(*next);
      copy(child, out.key, *item++);
      next = child.next;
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
  Tree tree(nullptr, platform::free_json);
  RONDO_TRY(parse_tree(source_, masked, tree, error));

  // A string is no longer unescaped and terminated than it was in its quotes.
  Array<uint32_t> scratch;
  if (!values_.create(allocator, tokens.size()) || !strings_.reserve(allocator, size) ||
      !scratch.reserve(allocator, tokens.size())) {
    return source_.out_of_memory(error);
  }
  TreeCopier{source_, tokens.data(), values_.data() + 1, strings_.data()}.copy(
      platform::fields_of(*tree), "", values_[0]);
  for (const Value& value : values_) {
    if (value.kind == Kind::kObject) RONDO_TRY(check_unique_keys(value, scratch, error));
  }
  return RONDO_OK;
}

}  // namespace rondo::json
