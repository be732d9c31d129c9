/* Lays the injected hooks out as one piece that runs at any address, with the header first. */
SECTIONS
{
    . = 0;
    .text : { KEEP(*(.header)) *(.text*) *(.rodata*) *(.got*) }
    .data : { *(.data*) *(.bss*) *(.rel*) }
    /DISCARD/ : { *(*) }
}
ASSERT(SIZEOF(.data) == 0, "the hooks can have no variables and no relocations")
