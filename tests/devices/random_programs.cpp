// Random programs that mix core and device tasks on overlapping views must give the serial result.
#include <cstdlib>

#include "devices/rig.h"
#include "support/random.h"
#include "support/serial_reduction.h"

using namespace devices;

namespace {

constexpr int64_t kSide = 16;
constexpr int64_t kArrayBytes = kSide * kSide;
constexpr int kArrayCount = 3;
using Bytes = std::vector<unsigned char>;

// Draws one program from its seed, and plays it either on Rondo or serially.
class Player {
 public:
  // `orch` is null for the serial run.
  Player(uint64_t seed, rondo_orch* orch, std::vector<rondo_tensor> arrays, uint32_t device_count,
         bool waits, uint64_t run_scalar)
      : random_(seed),
        orch_(orch),
        arrays_(std::move(arrays)),
        device_count_(device_count),
        waits_(waits),
        run_scalar_(run_scalar) {}

  void play() {
    device_percent_ = random_.one_of({30, 70, 100});
    access_percent_ = random_.one_of({0, 20, 60});
    play_steps(random_.between(5, 50), 0, false);
  }

 private:
  void play_steps(int count, int depth, bool is_manual) {  // NOLINT(misc-no-recursion)
    for (int step = 0; step < count; ++step) {
      const int draw = random_.between(0, 99);
      if (draw < 8 && depth < 3) {
        play_scope(depth + 1);
      } else if (draw < 14 && depth != 0) {
        allocate(is_manual);
      } else if (draw < 18 && waits_) {
        wait_and_touch();
      } else if (draw < 24 && random_.percent(access_percent_)) {
        release();
      } else {
        Uses uses;
        for (int left = random_.between(1, MIX_MOST_VIEWS); left != 0; --left)
          uses.push_back({some_view(), some_access()});
        add_task(uses, is_manual);
      }
    }
  }

  void play_scope(int depth) {  // NOLINT(misc-no-recursion)
    const bool is_manual = random_.percent(25);
    const size_t array_count = arrays_.size();
    if (orch_ != nullptr) rondo_scope_begin(orch_, is_manual ? RONDO_SCOPE_MANUAL : 0);
    play_steps(random_.between(1, 8), depth, is_manual);
    if (orch_ != nullptr) rondo_scope_end(orch_);
    arrays_.resize(array_count);
  }

  void allocate(bool is_manual) {
    rondo_tensor block = whole(blocks_.emplace_back(kArrayBytes));
    if (orch_ != nullptr) rondo_alloc(orch_, RONDO_U8, 1, &kArrayBytes, &block);
    arrays_.push_back(block);
    add_task({out(tile(block, kSide, 0, 0, kSide, kSide / 2))}, is_manual);
    add_task({out(tile(block, kSide, 0, kSide / 2, kSide, kSide / 2))}, is_manual);
  }

  // The first array takes its place.
  void release() {
    rondo_tensor& block = arrays_[random_.between(0, std::ssize(arrays_) - 1)];
    if (&block < arrays_.data() + kArrayCount || block.data == arrays_[0].data) return;
    if (orch_ != nullptr) rondo_release(orch_, &block);
    block = arrays_[0];
  }

  uint32_t some_access() {
    if (random_.percent(access_percent_))
      return random_.one_of({RONDO_COMMUTE, RONDO_COMMUTE, RONDO_INTO_SUM, RONDO_INTO_MAX});
    return random_.one_of({RONDO_IN, RONDO_IN, RONDO_OUT, RONDO_INOUT});
  }

  void run_serially(Uses uses, uint64_t salt) const {
    std::deque<SerialReduction> reductions;
    for (Use& use : uses) {
      if (use.access >= RONDO_INTO_SUM)
        use = inout(reductions.emplace_back(use.view, use.access).private_view());
    }
    mix_serially(uses, salt + run_scalar_);
    for (const SerialReduction& reduction : reductions) reduction.fold();
  }

  // Where inference is off, the task follows all that came before by hand, and so does the next.
  void add_task(Uses uses, bool is_manual) {
    const bool is_unordered = random_.percent(4) && !waits_ && uses[0].access <= RONDO_INOUT;
    TaskOptions options;
    if (is_manual || is_unordered) options.after = all_tasks_;
    if (last_unordered_ != 0) options.after.push_back(last_unordered_);
    if (is_unordered) uses[0].access |= RONDO_NO_DEP;
    if (random_.percent(10)) options.priority = random_.between(-2, 2);
    const Where where = !random_.percent(device_percent_) ? kCore
                        : random_.percent(20)             ? kEither
                                                          : kDevice;
    if (where == kDevice && random_.percent(50))
      options.targets = {static_cast<uint32_t>(random_.between(0, device_count_ - 1))};
    const uint64_t salt = random_.next();
    if (orch_ == nullptr) return run_serially(uses, salt);
    all_tasks_.push_back(submit(orch_, where, uses, salt, options));
    if (is_unordered) last_unordered_ = all_tasks_.back();
  }

  // The first array is always in this process.
  void wait_and_touch() {
    const Use use{view_of(arrays_[0]), random_.one_of<uint32_t>({RONDO_IN, RONDO_INOUT})};
    const rondo_tensor tally = tile(arrays_[0], kSide, 0, 0, 1, 1);
    if (orch_ != nullptr && (rondo_wait(orch_, &use.view, use.access) != RONDO_OK ||
                             rondo_wait(orch_, &tally, RONDO_INOUT) != RONDO_OK))
      return;
    mix_serially({use, inout(tally)}, 1);
  }

  rondo_tensor some_view() {
    return view_of(arrays_[random_.between(0, static_cast<int64_t>(arrays_.size()) - 1)]);
  }

  rondo_tensor view_of(const rondo_tensor& array) {
    const int kind = random_.between(0, 9);
    if (kind < 4)
      return tile(array, kSide, random_.between(0, 1) * kSide / 2,
                  random_.between(0, 1) * kSide / 2, kSide / 2, kSide / 2);
    // A box of wider elements, or of rows of another length.
    const int64_t element = kind == 4 ? 4 : 1;
    const int64_t pitch = kind == 5 ? random_.one_of({6, 10, 32}) : kSide / element;
    rondo_tensor view = tile(array, pitch, 0, 0, kArrayBytes / element / pitch, pitch);
    if (element == 4) view.dtype = RONDO_U32;
    for (uint32_t dim = 0; dim < 2; ++dim) {
      const int64_t first = random_.between(0, view.shape[dim] - 1);
      const int64_t end = random_.percent(2) ? first : random_.between(first + 1, view.shape[dim]);
      const int64_t step = random_.one_of({1, 1, 1, 2, 3});
      if (random_.percent(15)) {
        rondo_tensor_slice(&view, &view, dim, end - 1, first - 1, -step);
      } else {
        rondo_tensor_slice(&view, &view, dim, first, end, step);
      }
    }
    if (random_.percent(20)) rondo_tensor_transpose(&view, &view, 0, 1);
    if (random_.percent(4)) view.strides[0] = 0;
    if (view.shape[1] == 0) view.shape[0] = 0;
    return view;
  }

  Random random_;
  rondo_orch* orch_;
  std::vector<rondo_tensor> arrays_;
  uint32_t device_count_;
  bool waits_;
  uint64_t run_scalar_;
  int device_percent_ = 0;
  int access_percent_ = 0;
  std::deque<Bytes> blocks_;
  std::vector<rondo_task_id> all_tasks_;
  rondo_task_id last_unordered_ = 0;
};

void check_program(uint64_t seed) {
  Random random(~seed);
  Setup setup;
  setup.seed = random.percent(20) ? 0 : seed;
  setup.device_count = random.one_of<uint32_t>({1, 1, 2, 3});
  // Four views of 256 bytes fit in the smallest, and no more.
  setup.cache_bytes = random.one_of<uint64_t>({0, 2048, 2048, 3072});
  setup.cores = random.between(1, 3);
  const bool waits = random.percent(30);
  setup.callable_flags =
      random.one_of<uint32_t>({0, RONDO_CALLABLE_STATIC_GRAPH, RONDO_CALLABLE_STATIC_GRAPH,
                               RONDO_CALLABLE_STATIC_GRAPH | RONDO_CALLABLE_VERIFY_GRAPH});
  rondo_call_config config =
      rings(random.percent(50) ? RingSizes{4, 8192, 4} : RingSizes{256, 1 << 16, 1024});
  const uint32_t spaces[kArrayCount] = {
      0, static_cast<uint32_t>(random.between(0, setup.device_count)),
      static_cast<uint32_t>(random.between(0, setup.device_count))};
  Rig rig(setup);
  std::deque<Bytes> memory;
  Uses arguments;
  std::vector<Bytes> expected;
  for (int round = 0; round < (setup.callable_flags != 0 ? 4 : 2); ++round) {
    CAPTURE(seed, round);
    // One round stays where the last one was, and one has another run scalar.
    if (round != 2) {
      arguments.clear();
      expected.clear();
      for (const uint32_t space : spaces) {
        expected.push_back(memory.emplace_back(pattern(kArrayBytes, random.next())));
        arguments.push_back(
            inout(space == 0 ? whole(memory.back()) : rig.upload(memory.back(), space)));
      }
    }
    const uint64_t run_scalar = round == 3 ? 5 : 0;
    config.run_scalars = &run_scalar;
    config.run_scalar_count = 1;
    Player(seed, nullptr, {whole(expected[0]), whole(expected[1]), whole(expected[2])},
           setup.device_count, waits, run_scalar)
        .play();
    const Outcome outcome = rig.run(
        [&](rondo_orch* orch, const rondo_args& args) {
          Player(seed, orch,
                 {*args.tensors[0].tensor, *args.tensors[1].tensor, *args.tensors[2].tensor},
                 setup.device_count, waits, 0)
              .play();
        },
        arguments, config);
    INFO(outcome.message());
    REQUIRE(outcome.status == RONDO_OK);
    for (int array = 0; array < kArrayCount; ++array) {
      CAPTURE(array);
      REQUIRE((rig.download(arguments[array].view) == expected[array]));
    }
    if (setup.callable_flags == RONDO_CALLABLE_STATIC_GRAPH && !waits) {
      CAPTURE(outcome.stats.replay_miss);
      REQUIRE((round == 0 ? outcome.stats.recorded : outcome.stats.replayed) == 1);
    }
  }
}

}  // namespace

TEST_CASE("random programs on cores and devices give the serial result") {
  const char* first = std::getenv("RONDO_TEST_SEED");      // NOLINT(concurrency-mt-unsafe)
  const char* count = std::getenv("RONDO_TEST_PROGRAMS");  // NOLINT(concurrency-mt-unsafe)
  const uint64_t begin = first != nullptr ? std::strtoull(first, nullptr, 10) : 1;
  const uint64_t end = begin + (count != nullptr ? std::strtoull(count, nullptr, 10) : 150);
  for (uint64_t seed = begin; seed < end; ++seed) check_program(seed);
}
