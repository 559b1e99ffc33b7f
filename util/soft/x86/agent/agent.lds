/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The agent is one piece that runs at any address, from its first byte, and is never written. */
ENTRY(agent_main)
SECTIONS
{
	.text 0 : { KEEP(*(.entry)) *(.text .text.* .rodata .rodata.*) }
	.data : { *(.data .data.* .bss .bss.* .got .got.*) }
	/DISCARD/ : { *(.eh_frame .note.* .comment) }
}
ASSERT(SIZEOF(.data) == 0, "the agent may have no variables and no tables of pointers")
