// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/slots.h"

#include <sys/mman.h>

bool slots_open(struct slots *slots, struct slot_shape shape, struct mapped_file file)
{
	u8 *memory = mmap(NULL, slots_size(shape), PROT_READ | PROT_WRITE, MAP_SHARED, file.fd,
			  GUARD_SIZE);

	if (memory == MAP_FAILED)
		return false;
	*slots = (struct slots){ .memory = memory, .address = file.address, .shape = shape };
	return true;
}

void slots_close(struct slots *slots)
{
	if (slots->memory)
		munmap(slots->memory, slots_size(slots->shape));
	vec_free(&slots->free);
	slots->memory = NULL;
}

u32 slots_take(struct slots *slots)
{
	if (slots->free.nr)
		return slots->free.v[--slots->free.nr];
	return slots->nr < MAX_SLOTS ? slots->nr++ : NO_SLOT;
}
