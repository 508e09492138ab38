#include "trace/args_dump.h"

#include <charconv>

#include "base/npy_format.h"
#include "tensor/tensor.h"

namespace rondo::trace {
namespace {

bool read_id(std::string_view text, rondo_task_id& out) {
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), out);
  return failure == std::errc() && end == text.data() + text.size();
}

// In row-major order, through a buffer of bounded size. `view` is not empty.
void write_elements(File& file, const rondo_tensor& view, std::vector<char>& buffer) {
  constexpr uint64_t kMostBytes = 1 << 20;
  rondo_tensor dense;
  uint64_t bytes = 0;
  (void)lay_out(dense, view.dtype, view.ndim, view.shape, bytes, nullptr);  // The view is valid.
  const int64_t* longer =
      std::find_if(view.shape, view.shape + view.ndim, [](int64_t size) { return size > 1; });
  if (bytes > kMostBytes && longer != view.shape + view.ndim) {
    const auto dim = static_cast<uint32_t>(longer - view.shape);
    for (const auto& [start, stop] :
         {std::pair(int64_t{0}, *longer / 2), std::pair(*longer / 2, *longer)}) {
      rondo_tensor half = view;
      if (take_slice(half, dim, start, stop, 1)) write_elements(file, half, buffer);
    }
    return;
  }
  buffer.resize(static_cast<size_t>(bytes));
  dense.data = buffer.data();
  copy_elements(dense, view);
  file << std::string_view(buffer.data(), buffer.size());
}

void write_npy(Folder& folder, const std::string& name, const rondo_tensor& tensor,
               TimeLimit& limit) {
  limit.check();
  File file(folder, name, &limit);
  file << npy_preamble(tensor.dtype, {tensor.shape, tensor.ndim});
  std::vector<char> buffer;
  if (!is_empty(tensor)) write_elements(file, tensor, buffer);
}

}  // namespace

std::vector<std::string_view> split_list(std::string_view list) {
  constexpr std::string_view kSpaces = " \t\r\n";
  std::vector<std::string_view> items;
  while (!list.empty()) {
    std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    item = item.substr(0, item.find_last_not_of(kSpaces) + 1);
    if (!item.empty()) items.push_back(item.substr(item.find_first_not_of(kSpaces)));
  }
  return items;
}

Status ArgsDump::choose(std::string_view list, bool is_for_every_callable, rondo_error* error) {
  const std::vector<std::string_view> items = split_list(list);
  chooses_all_ = items.empty();
  chosen_kernels_.resize(kernels_.size());
  for (const std::string_view item : items) {
    const size_t dash = item.find('-');
    Range range{};
    if (read_id(item.substr(0, dash), range.first) &&
        read_id(item.substr(dash == item.npos ? 0 : dash + 1), range.last)) {
      if (range.first == 0 || range.first > range.last) {
        return fail(error, RONDO_INVALID_ARGUMENT, "'%.100s' names no task; ids go up from 1",
                    std::string(item).c_str());
      }
      ranges_.push_back(range);
      continue;
    }
    bool is_known = is_for_every_callable;
    for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      if (item == kernels_[kernel].name) chosen_kernels_[kernel] = is_known = true;
    }
    if (!is_known) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "'%.100s' is not a task id, a range such as 3-9, or a kernel of the callable",
                  std::string(item).c_str());
    }
  }
  return RONDO_OK;
}

void ArgsDump::open(Folder& folder, const Interrupts& interrupts) {
  folder_ = &folder;
  limit_ = TimeLimit(interrupts);
  folder.add_folder("args");
  index_.emplace(folder, "args.jsonl", nullptr)
      << R"({"type":"header","format":"rondo-args","version":1})"
      << "\n";
}

bool ArgsDump::has_chosen(rondo_task_id task, const Kernel& kernel) const {
  return chooses_all_ || chosen_kernels_[static_cast<size_t>(&kernel - kernels_.data())] ||
         std::ranges::any_of(
             ranges_, [&](Range range) { return range.first <= task && task <= range.last; });
}

bool ArgsDump::has_chosen(const ActiveCall& active) const {
  if (active.plan == nullptr) return has_chosen(active.call.task, *active.kernel);
  return std::ranges::any_of(active.plan->members, [&](const Member& member) {
    return has_chosen(active.call.task, *member.kernel);
  });
}

// After a failure or an omission, which the run will tell of, there is no use in going on.
template <class Action>
void ArgsDump::locked(Action action) {
  const Lock lock(mutex_);
  if (folder_->failure().status == RONDO_OK && omission_ == Omission::kNone)
    omission_ = attempt(action);
}

void ArgsDump::skip(rondo_task_id task, const Kernel& kernel) {
  if (!has_chosen(task, kernel)) return;
  locked([&] {
    if (!tasks_.try_emplace(task).second) return;
    const std::string name = quoted(kernel.name);
    *index_ << R"({"type":"skipped","task":)" << task << R"(,"kernel":)" << name
            << R"(,"reason":"it ran on a device"})"
            << "\n";
  });
}

void ArgsDump::block_begins(const ActiveCall& active) {
  locked([&] {
    const rondo_task_id id = active.call.task;
    const auto [entry, is_first] = tasks_.try_emplace(id);
    Task& task = entry->second;
    if (is_first) {
      task.blocks_to_come = active.plan != nullptr ? active.plan->block_count : 1;
      if (active.plan == nullptr) add_member(id, task, 0, *active.kernel, active.call.args);
      for (uint32_t index = 0; active.plan != nullptr && index < active.plan->members.size();
           ++index) {
        const Member& member = active.plan->members[index];
        add_member(id, task, index, *member.kernel, member.args);
      }
      write_tensors(id, task, "before");
    }
    task.blocks_to_come -= static_cast<uint64_t>(task.blocks_to_come != 0);
    ++task.running;
  });
}

void ArgsDump::block_ends(const ActiveCall& active, bool is_failing) {
  locked([&] {
    Task& task = tasks_[active.call.task];
    --task.running;
    task.deferrals += static_cast<int64_t>(active.deferred);
    if (is_failing) task.blocks_to_come = 0;
    write_if_ended(active.call.task, task);
  });
}

void ArgsDump::completes(rondo_task_id task) {
  locked([&] {
    const auto entry = tasks_.find(task);
    if (entry == tasks_.end()) return;
    --entry->second.deferrals;
    write_if_ended(task, entry->second);
  });
}

void ArgsDump::add_member(rondo_task_id id, Task& task, uint32_t member, const Kernel& kernel,
                          const rondo_args& args) {
  for (const rondo_arg& arg : std::span(args.tensors, args.tensor_count))
    task.arguments.push_back({*arg.tensor, &kernel, member, arg.access});
  *index_ << R"({"type":"scalars","task":)" << id << R"(,"kernel":)" << quoted(kernel.name)
          << R"(,"member":)" << member << R"(,"values":[)";
  // A child's task ends in the count of its own scalars, after its config.
  const uint64_t count =
      kernel.core_kind == kChildKind ? args.scalars[args.scalar_count - 1] : args.scalar_count;
  for (uint32_t index = 0; index < count; ++index)
    *index_ << (index == 0 ? "" : ",") << args.scalars[index];
  *index_ << "]}\n";
}

void ArgsDump::write_if_ended(rondo_task_id id, Task& task) {
  if (task.blocks_to_come != 0 || task.running != 0 || task.deferrals != 0) return;
  write_tensors(id, task, "after");
  // The entry stays, so that a block which a failure has not stopped writes nothing again.
  task.arguments = std::vector<Argument>();
}

void ArgsDump::write_tensors(rondo_task_id id, const Task& task, std::string_view when) {
  for (size_t index = 0; index < task.arguments.size(); ++index) {
    const Argument& argument = task.arguments[index];
    std::string name = "args/task";
    name.append(std::to_string(id)).append(".arg").append(std::to_string(index));
    name.append(".").append(when).append(".npy");
    const bool is_here = argument.tensor.space == 0;
    if (is_here) write_npy(*folder_, name, argument.tensor, limit_);
    *index_ << R"({"type":"tensor","task":)" << id << R"(,"kernel":)"
            << quoted(argument.kernel->name) << R"(,"member":)" << argument.member << R"(,"arg":)"
            << index << R"(,"access":)" << argument.access << R"(,"dtype":)"
            << argument.tensor.dtype << R"(,"when":")" << when << R"(","file":)"
            << (is_here ? quoted(name) : "null") << "}\n";
  }
}

}  // namespace rondo::trace
