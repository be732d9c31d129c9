/* Gathers libpfm4's initialised data in one writable section, for defer-relocations. */
SECTIONS
{
    .data.libpfm4 0 : { deferred_data = .; *(.data .data.*) }
}
