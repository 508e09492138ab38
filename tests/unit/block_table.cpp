#include "memory/block_table.h"

#include "support/catch.h"

using namespace rondo;

namespace {

Origin new_block(BlockTable& table) {
  rondo_tensor view{};
  return Origin(table.allocate(platform::system_allocator(), 1, view) ? view.origin : 0);
}

// Makes and frees blocks, and counts those that are not live, or that bring `stale` to life.
uint32_t count_mistakes(BlockTable& table, uint32_t blocks, Origin stale) {
  uint32_t mistakes = 0;
  for (uint32_t made = 0; made < blocks; ++made) {
    const Origin block = new_block(table);
    mistakes += !block.is_block() || !table.is_live(block) || table.is_live(stale) ? 1 : 0;
    table.free(block);
  }
  return mistakes;
}

}  // namespace

TEST_CASE("a freed block's stamp is never live again") {
  const auto with_table = [](auto use) {
    BlockTable table(platform::system_allocator());
    use(table);
  };
  Origin stale(0);
  with_table([&](BlockTable& table) {
    table.free(stale = new_block(table));
    CHECK(count_mistakes(table, 100, stale) == 0);
  });
  // The next worker has the same tag, and the one after finds its serial numbers spent.
  with_table([&](BlockTable& table) {
    CHECK(table.worker_tag() == stale.worker());
    CHECK(count_mistakes(table, 100, stale) == 0);
    table.free(stale = new_block(table));
    CHECK(count_mistakes(table, Origin::kLastBlockSerial + 10, stale) == 0);
  });
  with_table([&](BlockTable& table) {
    CHECK(table.worker_tag() != stale.worker());
    CHECK(count_mistakes(table, 1000, stale) == 0);
  });
}
