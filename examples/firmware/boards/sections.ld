ENTRY(reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text* .rodata*) } > CODE
  .ARM.exidx : { *(.ARM.exidx*) } > CODE
  .data : ALIGN(4) { data_begin = .; *(.data*) data_end = .; } > RAM AT > CODE
  data_image = LOADADDR(.data);
  .stacks (NOLOAD) : { *(.bss.stacks) } > RAM
  .bss : { bss_begin = .; *(.bss* COMMON) bss_end = .; } > RAM
  end = .;
}
