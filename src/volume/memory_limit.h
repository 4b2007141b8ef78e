/* How much memory this process can have. Asking for more gets it killed, rather than an error. */
#ifndef VOLUME_MEMORY_LIMIT_H
#define VOLUME_MEMORY_LIMIT_H

#include <stdint.h>

/* RAM, or the control group's limit if that is less. */
uint64_t memory_total_kib(void);

/* What could be had now, swap included, within the control group's and the process's limits. */
uint64_t memory_free_kib(void);

#endif
