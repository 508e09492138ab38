// The engine's tuning constants. None changes a result: each trades one cost against another, and
// says which. Limits that users can see are in the public headers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/build.h"

namespace rondo::tuning {

// ---- Cores ----

// A task longer than this is timed at every call, and what follows it is fetched further ahead.
// Lower spends more on the clock and on prefetches; higher notices later that tasks have grown.
constexpr uint32_t kLongTaskNs = 4000;
// Short tasks between two that a core times. Fewer cost clock reads; more learn costs slowly.
constexpr uint32_t kTasksBetweenSamples = 12;
// Released tasks that a core gathers before it shows them to the others. Fewer cost a shared write
// each; more keep idle cores waiting through a large fan-out.
constexpr uint64_t kTasksAPublish = 28;
// The same for the roots of a replay, which cost less each.
constexpr uint64_t kRootsAPublish = 256;
// A task that waits for more than this many has its count taken down in batches. Lower saves moving
// its line between cores; higher starts it sooner.
constexpr uint32_t kWideJoin = 4;
// The most tasks that one theft takes. More make thefts rarer; fewer share the last tasks better.
constexpr uint32_t kMostStolen = 128;
// The most cores that share an inlet, and watch each other's queues at every look. More find work
// sooner; fewer contend less.
constexpr uint32_t kCoresAGroup = 8;
// Looks in which an idle core gets round all the other groups, and for which it leaves a board to
// each nearer group. Fewer even out the load sooner; more keep a task among the cores near it.
constexpr uint32_t kLooksForAllGroups = 8, kLooksAtAFarOffer = 2;
// Plain tasks in a row after which a core checks whether the boards can be left out of every look.
// Fewer return sooner to the quick way; more write a shared line less often.
constexpr uint32_t kQuietStartsToCheckBoards = 16;
// Blocks for each count of a task's claims. Fewer share less, but each count takes a cache line.
constexpr uint32_t kFewestBlocksARange = 4;
// Cores for each chip-wide board, and the most such boards. More boards spread the locking, but
// every look for a task reads them all.
constexpr uint32_t kCoresABoard = 8, kMostSharedBoards = 8;
// Polls of another executor that core 0 makes while news keeps coming. More answer it sooner;
// fewer return sooner to the port, which may have other things to look at.
constexpr int kMostPollsInARow = 64;
// Entries after which a log of finished tasks starts from its first page again. Lower keeps short
// runs in the cache; higher writes the shared count less often between runs.
constexpr uint32_t kLogEntriesBeforeRewind = 512;
// A log that was empty at this many looks in a row is parked, unless so few are left. More looks
// cost the submitter time on a large chip; fewer make cores write a shared line more often.
constexpr uint32_t kEmptyLooksBeforeParking = 4, kLogsNeverParked = 4;
// How many tasks ahead a replay of long tasks fetches descriptors, and of how many arguments. More
// hide longer misses, but a long kernel evicts what was fetched too early.
constexpr uint32_t kRecordedLead = 12, kMostArgsFetched = 8;

// ---- Tiny tasks that are scheduled ----

// A kernel is tiny below this time, which includes reading the clock. Higher keeps more tasks on
// one core, though two might have gained.
constexpr uint32_t kTinyTaskNs = 120;
// Tiny samples after which a core takes its tasks to be tiny, and the most that it counts.
constexpr uint32_t kFewestTinySamples = 4, kMostTinySamples = 64;
// A core that runs out of tiny tasks stays away this long for each such sample, unless a queue has
// this many. Longer gathers larger batches, but delays a long task that comes meanwhile.
constexpr uint64_t kNsAwayATinySample = 400;
constexpr uint32_t kFewestTinyTasksStolen = 64;
// A thief watches a core with tiny tasks for this long, and leaves it alone if it takes no more
// than this for each. A longer watch disturbs it less, but finds later that it has stopped.
constexpr uint64_t kWatchNs = 5000, kKeepingUpNs = 160;
// How many tiny tasks ahead their slots are fetched. More hide a slower miss, but take more lines
// that the submitter has yet to write.
constexpr uint32_t kTinyTasksAhead = 10;

// ---- Running tasks on the submitting thread ----

// How often an idle core looks whether core 0 is stuck in a task that it runs alone; two looks find
// it. Shorter shares the work out sooner, but wakes that core more often.
constexpr uint64_t kStallPeriodNs = 250'000;
// A kernel slower than this goes through the scheduler. Lower loses less parallelism, but on
// another core even an empty kernel can take about this long, from cache misses alone.
constexpr uint64_t kCostlyTaskNs = 700;
// Tasks of a kernel that go through the scheduler before any runs inline, and again after a stall.
// Fewer speed up short programs; more see better whether the kernel is ever slow.
constexpr uint32_t kTasksBeforeInline = 256;
// A costly task adds one such task for this many of its nanoseconds, which is about what scheduling
// one costs, within limits. Lower keeps a kernel that is sometimes slow parallel for longer.
constexpr uint64_t kNsToScheduleATask = 64;
constexpr uint32_t kFewestTasksBeforeInline = 64, kMostTasksBeforeInline = 1U << 20;
// Inline tasks between two that are timed. With the sample it makes a prime, so that it keeps step
// with no loop. Fewer cost clock reads; more miss a kernel that is only sometimes slow.
constexpr uint32_t kInlineTasksBetweenSamples = 46;
// After a gap this long between samples, this many tasks in a row are timed. A shorter gap or more
// samples find a slow kernel sooner, and cost a cheap one more after each interrupt.
constexpr uint64_t kSuspiciousGapNs = 20'000;
constexpr uint32_t kCloseSamples = 48;
// Inline tasks that are all timed before the stall timer is started, which takes a system call.
// Fewer make short runs pay that call; more make long ones pay for the clock.
constexpr uint32_t kTasksWorthAWakeUp = 64;
// This many samples in a row above this time send a kernel to the scheduler for this many tasks.
// Lower shares shorter tasks, which pays only with idle cores; fewer mistake a miss for a cost.
constexpr uint32_t kSlowSamplesInARow = 4;
constexpr uint64_t kWorthSharingNs = 220;
constexpr uint32_t kTasksBeforeInlineRetry = 8192;
// Cheap tasks in a row after which the submitter tries to drain those in flight, so as to go
// inline. It doubles at each failure. Lower goes inline sooner, but wastes more tries.
constexpr uint32_t kShortestCheapStreak = 32, kLongestCheapStreak = 1U << 14;
// How long such a try goes on with no task finishing. Longer succeeds more often, but holds up the
// orchestration behind a task that is deferred or descheduled.
constexpr uint64_t kDrainPatienceNs = 10'000;

// ---- The backlog of short tasks ----

// Submits between two looks at it. Fewer cost more looks; more let it outgrow the cache.
constexpr uint32_t kTasksBetweenTrims = 64;
// Tasks that a trim leaves for each core. Fewer stay warmer, but the cores then work on the lines
// that the submitter is adding edges to. A seed keeps fewer, so that small programs are trimmed
// too.
constexpr uint32_t kTasksKeptACore = 256, kTasksKeptASeededCore = 32;
// What trimming is taken to save a task. Lower stops it for longer after it has starved a core.
constexpr uint64_t kNsSavedByTrimming = 32;

// ---- Recording ----

// A graph gets barriers once it has found more edges than the first, and the second for each
// argument. It then has one before each task with more edges than the second. Higher keeps more
// graphs exact and their barriers further apart, and costs more to compile and to replay.
constexpr uint64_t kEdgesAlwaysAllowed = 1 << 19, kEdgesATask = 64;
// Looking at this many overlapping views takes as long as finding an edge, and counts as one.
constexpr uint64_t kNeighboursAnEdge = 4;

// ---- Replaying in order ----

// Tasks between two reads of the clock. Fewer notice a slowdown sooner, and cost more.
constexpr uint32_t kTasksAStretch = 64;
// A stretch is slow above this time a task, and above what waking a core costs. Lower shares out
// shorter tasks, which the queues may make dearer.
constexpr uint64_t kCheapTaskNs = 110, kWakeUpNs = 3000;
// One stretch this slow is enough, where others need two. Lower takes interrupts for slow tasks.
constexpr uint64_t kHopelessStretchNs = 100'000;
// Overrun that is forgiven a graph that has been cheap before, for each task and in all. More ride
// out cold caches; less shares out sooner a graph that has really slowed.
constexpr uint64_t kAllowanceNsATask = 8, kLargestAllowanceNs = 200'000;
// The most runs between two tries of a way of replaying that keeps failing. Fewer recover sooner,
// and pay for more failed tries.
constexpr uint32_t kMostRunsBeforeRetry = 1024;

// ---- Replaying in lanes ----

// The tasks that suit lanes. Shorter ones are faster on one core, and for longer ones the queues
// cost little and balance better.
constexpr uint64_t kShortestLaneTaskNs = 150, kLongestLaneTaskNs = 2000;
// Fewer tasks a lane do not repay waking its core. More lanes cost a meeting of each with each.
constexpr uint32_t kFewestTasksALane = 64, kMostLanes = 256;
// What lanes are taken to save a task, and what passing data between two costs. A higher saving or
// a lower cost plans lanes for more graphs, and lets them wait longer before they dissolve.
constexpr uint64_t kNsSavedByLanes = 80, kLaneHandOverNs = 250;
// The longest single wait of a lane. Longer rides out an interrupt, but holds back ready tasks.
constexpr uint64_t kLongestLaneWaitNs = 2 * kStallPeriodNs;
// Steps ahead that a lane fetches a launch and its arguments. More hide longer misses, but are
// wasted at a meeting.
constexpr uint32_t kLaneLaunchLead = 5, kLaneArgsLead = 3;

// ---- Devices ----

// No more is issued to a device that has about this much to do. More hides longer pauses of the
// host; less lets a cancel, a timeout or an urgent task take effect sooner.
constexpr uint64_t kDeviceBacklogNs = 32'000'000;
// What a kernel counts as until it has been timed. More holds its first tasks back for longer; less
// lets more of them pile up where a cancel cannot reach.
constexpr uint64_t kUntimedDeviceTaskNs = 250'000;
// A task this long gets a mark of its own, and shorter ones share one among so many. More marks
// cost the host time; fewer make dependants wait for unrelated tasks.
constexpr uint64_t kDeviceTaskWorthAMarkNs = 20'000;
constexpr uint64_t kDeviceTasksAMark = 16;
// A kernel is timed once in so many tasks. Timing takes two marks; without it estimates go stale.
constexpr uint32_t kDeviceTasksATiming = 61;
// Core 0 keeps asking a device for this long after it last had news. Longer costs power; shorter
// leaves more waits to end by a wake-up, which takes about 100 us.
constexpr uint64_t kDeviceSpinNs = 2'000'000;
// A device's buffers come in chunks between these sizes. Small chunks are reused sooner, which
// orders unrelated tasks; large ones keep memory from other libraries.
constexpr uint64_t kSmallestBufferChunk = uint64_t{4} << 20;
constexpr uint64_t kLargestBufferChunk = uint64_t{1} << 30;
// A replayed graph waits for copies below this size before it starts, and is split round larger
// ones. More gives fewer launches; less overlaps more copying with computing.
constexpr uint64_t kCopyWorthOverlappingBytes = uint64_t{256} << 10;

// ---- The window of tasks ----

// Room for arguments is shared by all slots: so many views for each, and so many bytes for each
// view. More lets wide tasks fill the window; less matters on small machines, where unused room is
// not just address space. Rings with few slots are taken to be for those.
constexpr uint64_t kMostSlotsOfSmallRings = 128;
constexpr uint64_t kUsesASmallSlot = 4;
constexpr uint64_t kUsesASlot = 16;
constexpr uint64_t kSpillBytesAUse = 64;
// Bare metal has fewer of everything. Its rings share as many slots as this many of them would
// have, and each slot brings one view and so many bytes. More let the orchestration run further
// ahead of the cores, and cost arena.
constexpr uint64_t kRingsFilledOnBareMetal = 2;
constexpr uint64_t kSpillBytesABareSlot = 32;
// A free slot is fetched this many submits before its use. More hides a slower miss; less fetches
// fewer that the cores still hold.
constexpr uint32_t kSlotsFetchedAhead = 10;
// The logs of finished tasks are read once in so many submits for each log that is being watched,
// and once in so many tasks that core 0 runs while it waits. Each read costs the other cores cache
// misses; fewer reads leave more finished tasks to be given needless edges.
constexpr uint32_t kSubmitsALog = 64;
constexpr uint32_t kTasksBetweenReclaims = 64;
// With its window full, core 0 runs up to this many short tasks before it submits again. Fewer cost
// cache misses at each turn; more may leave other cores without tasks.
constexpr uint64_t kLargestBatch = 512;
// Slots are given out in passes over about this many more than are in use. More leave the cores
// further behind the slots that are being written; fewer touch less memory.
constexpr uint32_t kSpareSlotsAPass = 1024;
// A heap first reuses memory after this many bytes. Less stays in the cache; more makes fewer
// scopes wait for earlier ones.
constexpr uint64_t kFirstHeapLapBytes = 64 << 10;
// Reducing tasks have this many sets of private views for each core or child, and at least this
// many bytes. More lets later tasks pass a slow one; less stays in the cache.
constexpr uint64_t kPrivateViewsAnExecutor = 4;
constexpr uint64_t kLeastPrivateBytes = 16 << 10;
// Private views up to this size may be filled and folded on the submitting thread.
constexpr uint64_t kSmallPrivateBytes = 1024;
// What a modelled core fills or folds in a nanosecond.
constexpr uint64_t kModelledFoldBytesANs = 16;
// A commuting task that must wait looks at this many queues for one that wants the same view. More
// costs every wait; fewer makes tasks of many overlapping views try again one by one.
constexpr uint32_t kQueuesSearched = 8;
// A core's queue holds as many tasks as the first window, within these bounds. More costs memory on
// every core; beyond it, tasks go to a locked list.
constexpr uint64_t kSmallestQueue = kIsBare ? 16 : 64;
constexpr uint64_t kLargestQueue = 4096;
// Threads that are not cores fill theirs under a lock anyway, so the list costs them little more.
constexpr uint32_t kLargestOutsideQueue = 256;

// ---- Waiting ----

// An idle core spins this long before it sleeps, since a wake-up costs about 10 us. Longer costs
// power. With more cores than processors it spins far less, as it would keep a working one waiting.
constexpr uint64_t kIdleSpinNs = 60'000;
constexpr uint64_t kCrowdedIdleSpinNs = 2'000;
// A trigger must be safe in a signal handler, so it wakes nobody, and a queued run looks at its
// token this often. More often costs wake-ups; less often delays a cancel.
constexpr uint64_t kTokenPollNs = 2'000'000;
// The children's monitor naps this long while replies keep coming and for a while after, and looks
// at tokens and deadlines once a tick. Shorter times cost wake-ups; longer ones delay a reply that
// core 0 does not collect, or a cancel.
constexpr uint64_t kMonitorNapNs = 500'000;
constexpr uint64_t kMonitorWakefulNs = 50'000'000;
constexpr uint64_t kMonitorTickNs = 5'000'000;
// An idle core 0 looks for a child's reply this many times in a row. More answers sooner; fewer
// gets back to the cores' tasks sooner.
constexpr int kLooksForAReply = 64;

// ---- Waits that might never end ----

// How long a run waits for word of a completion whose own kernel threw; and of one whose kernel
// returned a failure, or whose run has timed out or been cancelled. Longer protects a slow thread
// that was handed it; shorter ends the run sooner if there is no such thread.
constexpr uint64_t kThrownDeferralGraceNs = 500'000'000;
constexpr uint64_t kDeferralGraceNs = 2'000'000'000;
// The first polled task makes room for this many. Fewer let timing decide whether a later run
// allocates; more take memory.
constexpr uint32_t kPollsReserved = kIsMinimal ? 0 : 4096;
// A thread that waits looks this often whether it does so in vain. More often costs wake-ups.
constexpr uint64_t kStallCheckNs = 100'000'000;
// That time grows by as much for each so many threads that wait. Fewer keep a crowd of them from
// slowing the runs; more refuse a wait among them sooner.
constexpr uint32_t kSleepersAStallCheck = 200;
// A wait is refused once its run has stood still for this long, or for the second where there is
// less to go by. Shorter ends a hang sooner, but takes more slow deferrals for one.
constexpr uint64_t kStallGraceNs = 2'000'000'000;
constexpr uint64_t kLongStallGraceNs = 5'000'000'000;
// An idle core sleeps between a kernel's tests for this share of the time that they have been
// pending, within bounds. Shorter notices the end sooner, and costs power.
constexpr uint64_t kPollAgeShare = 16;
constexpr uint64_t kShortestPollGapNs = 20'000, kLongestPollGapNs = 1'000'000;

// ---- Runs that overlap ----

// In progress at once, unless the options say. More let more requests wait for input together; each
// that is used costs rings, and a thread if it was started.
constexpr uint32_t kDefaultRunCount = 16;
// Among equally urgent runs, a core stays with one until another has waited this long. Shorter is
// fairer; longer keeps caches warm, and hands core 0 from thread to thread less often.
constexpr uint64_t kSharedSliceNs = 500'000;
// A run that has been passed over for this long gets a core, however urgent the others are. Shorter
// bends priorities more; longer lets it wait longer.
constexpr uint64_t kLongestPassOverNs = 250'000'000;
// A core stays this long with a run that has no task for it, since leaving costs system calls.
constexpr uint64_t kVisitLingerNs = 10'000;
// A calling thread spins this long before it sleeps, if its run is the only one.
constexpr uint64_t kCallerSpinNs = 20'000;
// After this many wake-ups that gave it nothing to do, it naps between looks. Longer naps spare the
// cores that wake it, and delay the run's return.
constexpr uint32_t kVainWakeUpsBeforeNaps = 8;
constexpr uint64_t kCallerNapNs = 50'000;
// The longest nap of a core while another run's gang waits. Longer delays the gang's start.
constexpr uint64_t kSharedGangNapNs = 1'000'000;
// A task of a run that a kernel has started waits this long for the cores that it names, and then
// takes that kernel's. Longer keeps to its targets more often; shorter ends a standstill sooner.
constexpr uint64_t kStrandedTaskNs = 50'000'000;

// ---- Inference ----

// Past this many, a new view replaces an idle one if it can, which keeps the table in the cache.
// Small runs on ever new addresses may grow the table only to the second.
constexpr uint32_t kViewsKept = 16384;
constexpr uint32_t kViewsKeptBySmallRuns = 4096;
// While views do not come again, new ones replace as few as this, for so many laps of the clock.
// Fewer views stay in a nearer cache; more laps notice later that a loop has begun.
constexpr uint32_t kFewestViewsKept = 512, kShortLapsInARow = 1024;
// Sliding windows would otherwise pile up idle views that every new one has to look at.
constexpr uint32_t kIdleNeighboursKept = 32;
// Room in the lists of overlapping views, for each view.
constexpr uint64_t kNeighboursAView = 16;
// How far ahead the views to evict are fetched into the cache.
constexpr uint32_t kEvictionsAhead = 6;
// A view that comes again hides others only if there are more than this, or two views that take
// turns would hide each other for ever.
constexpr size_t kNeighboursLeftShown = 8;
// A view that has come again is hidden by this many new writes since its last use. Fewer make it be
// searched for each time it comes; more leave a chain of writes with more edges.
constexpr uint8_t kWritesBeforeHiding = 3;
// A longer list of neighbours is searched for again in place of being added to.
constexpr uint32_t kLongestListEdited = 16;
// A map that does not evict hides nothing until a write has met this many. Up to then it finds
// every edge that a streamed run can have, which the advice on ring sizes counts on.
constexpr size_t kNeighboursThatStartHiding = 64;

// ---- Nested tasks ----

// Ready tasks that a core keeps for others before a recursion on it calls its tasks directly. More
// leave fewer cores idle, and each one more multiplies the tasks that pay for being queued.
constexpr uint32_t kNestedTasksKept = 2;
// Nested calls on one stack before tasks are queued whatever the stock. Each takes a few hundred
// bytes beside its kernel's own frame.
constexpr uint32_t kMostInlineLevels = 48;
// Tasks of a kernel's loop that run inline after one was found short. More save time on short
// tasks, and keep other cores waiting longer if the next are long.
constexpr uint32_t kShortNestedTasksInARow = 16;
// Free blocks of each small size that a core keeps. More spare a lock, and hold more memory.
constexpr uint32_t kNestedBlocksACore = kIsBare ? 4 : 64;
// Address space that is reserved at the first nested task, and the blocks that a later slab has
// room for. More make it rarer that a warm run allocates.
constexpr size_t kNestedSlabBytesACore = kIsBare ? 4096 : 1 << 20;
constexpr size_t kNestedBlocksASlab = 8;

// ---- Prediction ----

// Calls that can be learnt: so many for each slot, within bounds. More predict longer loops, and
// cost a program that never repeats more memory and time before it is left alone.
constexpr uint64_t kStepsASlot = 2, kMostSteps = 32768;
// Room for the views and the edges of each, on average.
constexpr uint64_t kViewsAStep = 4, kEdgesAStep = 8;
// Learning stops where steps have more overlapping views than this on average, or twice the edges
// that there is room for, with so many steps' worth allowed in advance. More learn tangled
// programs, at a cost that can grow with the square of their length.
constexpr uint64_t kNeighboursAStep = 128, kStepsOnTrust = 256;
// An edge is left out if another predecessor has it. Up to this many of one's edges are looked
// through; beyond that only the latest such follower is known. More cost time to learn; fewer
// leave more edges to make at each lap.
constexpr uint32_t kMostEdgesCompared = 6;
// The learnt arguments are fetched this many ahead. More hide a slower miss.
constexpr uint32_t kStepViewsFetchedAhead = 32;
// Steps that must repeat before they are taken for a loop. Fewer predict sooner; more learn a short
// inner loop as part of the outer one, and so do not guess wrong at each of its ends.
constexpr uint32_t kShortestRepeat = 256;
// Prediction pays if no more than one call in this many is inferred. If it does not, it rests for
// up to this many times the calls that it can learn. Longer rests cost less, and notice a loop
// later.
constexpr uint64_t kCallsAMissThatPay = 3, kLongestRestInSteps = 32;

}  // namespace rondo::tuning
