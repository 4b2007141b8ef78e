#include "tree/migrate/migrator.h"

#include "store/damage.h"
#include "store/migration.h"
#include "tree/migrate/online_state.h"
#include "util/clock.h"
#include "volume/migration_lock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define SECONDS_BETWEEN_RATES 0.5
#define SECONDS_AVERAGED 10.0

int migrator_walk(struct migrator *m, const struct walk_ops *ops)
{
        if (m->online)
                return online_walk(m->online, ops);
        m->walk = (struct walk){ ops, m->rekey.reporter, .top = "/" };
        walk_run(&m->walk, &(struct location){ .dir = m->rekey.store->root });
        return m->error ? m->error : m->rekey.reporter->stop ? ERR_STOPPED : 0;
}

void migrator_walk_fail(const struct walk_entry *entry, const char *action, int err)
{
        const struct raw_dirent *item = entry->item;
        migrator_fail(migrator_of(entry->dir), entry->dir->inode,
                      !item        ? NULL
                      : item->name ? item->name
                                   : item->entry,
                      action, err);
}

int migrator_refuse(struct migrator *m, struct inode *dir, const char *name, const char *text,
                    int err)
{
        m->walk.is_over = true;
        if (m->error)
                return err;
        m->error = err;
        char *path = dir ? inode_path(dir, NULL, PATH_PLAIN, "/", name) : NULL;
        reporter_say(m->rekey.reporter, FINDING_FAILURE, path, text);
        free(path);
        return err;
}

int migrator_fail(struct migrator *m, struct inode *dir, const char *name, const char *action,
                  int err)
{
        if (m->online && (err == -ESTALE || err == -ENOENT) && dir) /* a program has removed it */
                return 0;
        if (err >= 0 || err == ERR_STOPPED)
                return err;
        char text[256];
        (void)snprintf(text, sizeof(text), "cannot %s: %s", action, error_text(err));
        return migrator_refuse(m, dir, name, text, err);
}

void migrator_note_end(struct migrator *m, const struct rekey_job *job)
{
        if (!job->is_abrupt)
                return;
        char text[256], *path = inode_path(job->dir, NULL, PATH_PLAIN, "/", job->name);
        (void)snprintf(text, sizeof(text), ABRUPT_END_NOTE, (long long)job->st.st_size);
        reporter_say(m->rekey.reporter, FINDING_NOTE, path, text);
        free(path);
}

const struct probe *migrator_probe(struct migrator *m)
{
        if (!m->has_probe)
                m->probe = probe_store(m->rekey.store);
        m->has_probe = true;
        return &m->probe;
}

/* The reference lasts until the store is closed, so a later walk meets the same inode. */
int migrator_leave_behind(struct migrator *m, struct inode *inode, const char *reason)
{
        bool is_new = !migrator_why_left(m, inode);
        int err = map_put(&m->staying, (uintptr_t)inode, (uintptr_t)reason);
        if (!err && is_new)
                inode_ref_weak(inode);
        return migrator_fail(m, NULL, NULL, "go on", err);
}

const char *migrator_why_left(struct migrator *m, const struct inode *inode)
{
        return (const char *)map_get(&m->staying, (uintptr_t)inode);
}

bool is_old(const struct walk_entry *entry)
{
        const struct keyring *ring = &inode_store(entry->inode)->ring;
        bool has_content = S_ISREG(entry->st.st_mode) || S_ISLNK(entry->st.st_mode);
        return entry->item->class == ENTRY_LISTED &&
               (has_content ? entry->item->keys == ring->present
                            : entry->item->keys != ring->target);
}

bool must_be_met(const struct walk_entry *entry)
{
        const struct raw_dirent *item = entry->item;
        return is_old(entry) || item->class == ENTRY_CONFLICT || item->class == ENTRY_MISPLACED ||
               (item->class == ENTRY_NAMELESS && item->keys) ||
               (item->class == ENTRY_LISTED &&
                item->keys == inode_store(entry->inode)->ring.target);
}

int migrator_save(struct migrator *m)
{
        struct migration_progress progress = rekey_progress(&m->rekey);
        migrator_keep_in_touch(m);
        return migrator_fail(m, NULL, NULL, "write the journal",
                             migration_save(m->rekey.store, &progress));
}

int migrator_sync(struct migrator *m)
{
        return migrator_fail(m, NULL, NULL, "sync the disk", migration_sync(m->rekey.store));
}

int migrator_pass_on(struct migrator *m, int kind)
{
        const struct error *error = &m->session->volume.error;
        return kind ? migrator_refuse(m, NULL, NULL, error->text,
                                      kind == ERR_SYSTEM && error->errnum ? -error->errnum : kind)
                    : 0;
}

void migrator_start_progress(struct migrator *m, const struct migration_plan *left)
{
        struct reporter *reporter = m->rekey.reporter;
        reporter->bytes_total = MAX(reporter->bytes_total, left->bytes);
        reporter->entries_total = MAX(reporter->entries_total, left->entries);
        reporter->bytes_done = reporter->bytes_total - left->bytes;
        reporter->entries_done = reporter->entries_total - left->entries;
        reporter_advance(reporter, 0);
        m->marked_at = clock_seconds();
        m->marked_bytes = reporter_weighed_bytes(reporter);
}

void migrator_judge_shortfall(struct migrator *m)
{
        m->result.missing = m->planned_entries - MIN(m->planned_entries, m->met);
        m->result.is_short = m->result.missing > 0 || m->saw_incomplete_listing;
}

enum old_keys migrator_old_keys(const struct migrator *m)
{
        return m->result.is_short || m->saw_doubtful_listing ? OLD_KEYS_PINNED
               : m->needs_old_keys                           ? OLD_KEYS_NEEDED
                                                             : OLD_KEYS_UNNEEDED;
}

void migrator_keep_in_touch(struct migrator *m)
{
        struct reporter *reporter = m->rekey.reporter;
        struct locks locks = m->session->volume.locks;
        double now = clock_seconds(), seconds = now - m->marked_at;
        bool knows_of_cancel =
                m->rekey.store->mounted
                        ? m->session->volume.config.migration.mode.cancel != NOT_CANCELLED
                        : m->rekey.is_cancelled;
        if (!knows_of_cancel && lock_is_cancel_waiting(locks) && !reporter->stop) {
                reporter_say(reporter, FINDING_NOTE, NULL,
                             "another command is cancelling the migration");
                reporter->stop = true;
        }
        if (!m->marked_at || seconds < SECONDS_BETWEEN_RATES)
                return;

        uint64_t bytes = MAX(reporter_weighed_bytes(reporter), m->marked_bytes);
        double rate = (double)(bytes - m->marked_bytes) / seconds;
        m->rate = m->rate > 0 ? m->rate + (rate - m->rate) * MIN(seconds / SECONDS_AVERAGED, 1)
                              : rate;
        m->marked_at = now;
        m->marked_bytes = bytes;
        lock_mark_migration(locks, (int64_t)m->rate);
}
