// The tasks in order on one thread, which gives the right checksum and the time of the kernels.
#include "driver.h"

int main(int argc, char** argv) {
  const peers::Driver driver(argc, argv);
  driver.measure("serial",
                 [&] { driver.for_each_task([](const peers::Task& task) { kernel(task); }); });
}
