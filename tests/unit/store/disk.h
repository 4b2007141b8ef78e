/* Records the store's calls on one backing file, and replays what a crash could leave of them. The
 * linker routes the calls here. */
#ifndef TESTS_STORE_DISK_H
#define TESTS_STORE_DISK_H

#include <stdbool.h>
#include <stddef.h>

#define DISK_SIZE 65536

/* Starts afresh, with the file's present content on the disk. The disk writes atom bytes at once.
 */
void disk_watch(int fd, size_t atom);

/* The number of steps recorded: written atoms, changes of size and syncs. */
size_t disk_steps(void);

/* Fills fd with what is left if the process is killed after so many steps. */
void disk_replay_kill(int fd, size_t steps);

/* The same for a power cut. Of the steps since the last sync, any atoms have reached the disk in
 * any order, and some of the changes of size, in order. As with a journal, no write overtakes the
 * emptying of the file. */
void disk_replay_power_cut(int fd, size_t steps);

/* Writes fail with err once so many more bytes have been written; 0 for err ends that. */
void disk_fail_after(size_t bytes, int err);

/* Each write takes at most so many bytes. */
void disk_shorten_writes(size_t most);

#endif
