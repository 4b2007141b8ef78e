/* One operation's hold on a file: locked sectors, and a copy of the file's state. Private to the
 * store. Only a hold on the whole file may shrink it or change its nonce, so under any other hold
 * the nonce stays and the size only grows. */
#ifndef STORE_HOLD_H
#define STORE_HOLD_H

#include "store/file.h"
#include "store/layout.h"

struct hold {
        struct store_file *file;
        const struct settings *settings;
        struct range range;
        struct file_state state;
        uint8_t *scratch;
};

/* On failure nothing is held. */
int hold_sectors(struct hold *hold, struct store_file *file, uint64_t first, uint64_t last,
                 bool exclusive);
int hold_whole(struct hold *hold, struct store_file *file);

/* Holds the whole file without reading it, so the state may not be loaded. */
void hold_blindly(struct hold *hold, struct store_file *file);

void hold_release(struct hold *hold);

/* The file's present state, which others may have changed since the hold began. */
struct file_state hold_latest(const struct hold *hold);

/* Makes the hold's state the file's. Needs the whole file or its resize lock. */
void hold_publish(const struct hold *hold);

/* Whether another process has emptied or shortened the file since its state was read, so that what
 * was just deciphered may be garbage. If so, the next hold reads the state again. */
bool hold_is_outdated(struct hold *hold);

/* After a failure: the next hold reads the state from the disk again. */
void hold_invalidate(struct hold *hold);

#endif
