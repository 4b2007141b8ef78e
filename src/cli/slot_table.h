/* Key slots as a table on standard output. */
#ifndef CLI_SLOT_TABLE_H
#define CLI_SLOT_TABLE_H

#include "volume/slot.h"

/* One line for each slot. The one with the marked label, which may be "", is pointed out. */
void print_slots(const struct slot_list *slots, const char *indent, const char *marked);

#endif
