#include "cli/json_records.h"

#include "cli/json_document.h"
#include "cli/text.h"

namespace rondo::cli {
namespace {

constexpr uint64_t kVersion = 1;
constexpr size_t kMostLists = 64;
constexpr const char* kBlanks = " \t\r\n";

// Follows only brackets and strings, to cut the text into pieces for the real parser.
class Splitter {
 public:
  explicit Splitter(const RecordFormat& format) : format_(format) {}

  void take(char c) {
    if (in_string_) {
      in_string_ = c != '"' || escaped_;
      escaped_ = c == '\\' && !escaped_;
    } else if (in_list_ && depth_ == 2 && (c == ',' || c == ']')) {
      end_item(c == ']');
      return;
    } else {
      line_ += static_cast<uint64_t>(c == '\n');
      in_string_ = c == '"';
      if (c == '}' || c == ']') --depth_;
      if ((c == '{' || c == '[') && ++depth_ == 2 && c == '[') return begin_list();
    }
    std::string& piece = in_list_ ? item_ : rest_;
    if (piece.size() > json::kMaxBytes) refuse("a record is longer than the limit of 1 MiB");
    piece += c;
  }

  void finish() {
    if (in_list_) refuse("the file is cut short");
    const JsonDocument rest(rest_, "");
    check_kind(rest.root());
    require(rest.root(), "format");
    if (format_.read_rest) format_.read_rest(rest.root());
  }

  [[nodiscard]] uint64_t line() const { return line_; }

 private:
  void check_kind(const json::Value& object) const {
    check(json::check_version, object, kVersion);
    const json::Value* name = object.find("format");
    if (name != nullptr && name->text != format_.name) {
      refuse(*name, std::string("the format is not ") + format_.name);
    }
  }

  // A newer file is refused here already, so that it is not blamed for its items.
  void begin_list() {
    if (++list_count_ > kMostLists) refuse("more than " + counted(kMostLists, "list"));
    rest_ += "[]";
    const JsonDocument so_far(rest_ + "}", "");
    check_kind(so_far.root());
    list_ = so_far.root().items().back().key;
    in_list_ = true;
  }

  void end_item(bool ends_list) {
    const bool absent = ends_list && item_.find_first_not_of(kBlanks) == std::string::npos;
    if (!absent &&
        (format_.unwanted.empty() || item_.find(format_.unwanted) == std::string::npos)) {
      format_.read_item(list_, JsonDocument(item_, "").root());
    }
    item_.clear();
    in_list_ = !ends_list;
    depth_ -= static_cast<int>(ends_list);
  }

  const RecordFormat& format_;
  std::string rest_;
  std::string item_;
  std::string list_;
  size_t list_count_ = 0;
  uint64_t line_ = 1;
  int64_t depth_ = 0;
  bool in_list_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

// The parser's ":line:column: " counts within a piece, and so would mislead.
template <class Action, class Place>
void refusing_at(const Place& place, const Action& action) {
  try {
    action();
  } catch (const Failure& failure) {
    std::string_view message = failure.what();
    if (message.starts_with(':')) message.remove_prefix(message.find(' ') + 1);
    throw Failure(failure.exit_code(), place() + ": " + printable(message));
  }
}

}  // namespace

void read_records(TextReader& text, const RecordFormat& format) {
  Splitter splitter(format);
  for (std::string block; text.append_block(block); block.clear()) {
    refusing_at([&] { return text.name() + ":" + std::to_string(splitter.line()); },
                [&] {
                  for (const char c : block) splitter.take(c);
                });
  }
  refusing_at([&] { return text.name(); }, [&] { splitter.finish(); });
}

}  // namespace rondo::cli
