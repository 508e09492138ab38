/* QEMU puts its device tree in the first megabyte. */
MEMORY {
  CODE (rx) : ORIGIN = 0x40100000, LENGTH = 1M
  RAM (rw) : ORIGIN = 0x40200000, LENGTH = 16M
}
INCLUDE sections.ld
