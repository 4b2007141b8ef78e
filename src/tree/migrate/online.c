#include "tree/migrate/online.h"

#include "store/gate.h"
#include "store/migration.h"
#include "store/online_split.h"
#include "tree/migrate/online_state.h"
#include "util/clock.h"
#include "volume/migration_lock.h"

#include <stdlib.h>
#include <sys/param.h>

/* Passes in a row that leave no fewer entries than the one before. */
#define MOST_IDLE_PASSES 16

static bool is_listed_directory(const struct walk_entry *entry)
{
        return entry->item->class == ENTRY_LISTED && S_ISDIR(entry->st.st_mode);
}

static int load(struct online *o)
{
        struct migrator *m = &o->m;
        struct reporter *reporter = m->rekey.reporter;
        struct migration_progress progress = { 0 };
        uint64_t planned = 0, departures = moves_departures(m->rekey.store);
        m->rekey.target = m->session->volume.config.migration.target;
        int err = migrator_pass_on(m, staging_load(&o->staging, m->rekey.store, &m->session->volume,
                                                   &progress, &planned));

        /* A cancel loads a second time, and programs may have removed entries since it saved. */
        if (planned && !o->planned_entries)
                o->planned_entries = planned + departures;
        reporter->bytes_total = progress.bytes_total;
        reporter->entries_total = progress.entries_total;
        reporter->bytes_done = progress.bytes_done;
        reporter->entries_done = progress.entries_done;
        o->is_cleared = o->is_counted = false;
        return err;
}

static void watch_moves(struct store *store, struct moves *moves)
{
        gate_close(store);
        moves_watch(store, moves);
        gate_open(store);
}

int online_new(struct online **online, struct session *session, struct reporter *reporter)
{
        struct online *o = *online = calloc(1, sizeof(*o));
        if (!o)
                return -ENOMEM;
        struct migrator *m = &o->m;
        const struct migration *migration = &session->volume.config.migration;
        *m = (struct migrator){ .rekey = { &session->store, .pool = pool_new(POOL_MAX_WORKERS),
                                           .reporter = reporter, .pace = FIRST_PACE },
                                .session = session,
                                .new_key = migration->new_key && !migration->mode.cancel,
                                .is_running = true,
                                .online = o };
        o->jobs = calloc(MAX_ONLINE_JOBS, sizeof(*o->jobs));
        o->name_jobs = calloc(MAX_ONLINE_JOBS, sizeof(*o->name_jobs));
        watch_moves(&session->store, &o->moves);
        if (!m->rekey.pool || !o->jobs || !o->name_jobs)
                return migrator_fail(m, NULL, NULL, "go on", -ENOMEM);

        int err = load(o);
        rekey_measure_space(&m->rekey);
        if (!err && staging_was_left_open(&session->store))
                err = online_repair(o);
        if (!err)
                err = online_find_split(o);
        o->is_repaired = !err;

        /* On a full disk this fails, and is tried again when the run begins. */
        if (!err) {
                staging_open(&o->staging);
                staging_drop_times(&o->staging);
        }
        return err;
}

static void unref_key(void *node)
{
        inode_unref_weak((struct inode *)(uintptr_t)((struct hash_node *)node)->key);
        free(node);
}

/* What programs have added must not make up for what is missing. Only a walk that begins after this
 * is sure to meet it. */
static void expect_arrivals(struct online *o)
{
        o->planned_entries += moves_take_arrivals(o->m.rekey.store);
}

static uint64_t entries_expected(const struct online *o)
{
        uint64_t departures = moves_departures(o->m.rekey.store);
        return o->planned_entries - MIN(o->planned_entries, departures);
}

void online_free(struct online *o)
{
        if (!o)
                return;
        struct store *store = o->m.rekey.store;
        if (o->split.old) {
                online_split_suspend(&o->split);
                online_job_free(&o->split);
                inode_unref(o->split.old);
        }
        o->saved_at = 0;
        if (o->is_counted && o->staging.journal)
                online_save_progress(o);
        expect_arrivals(o);
        staging_close(&o->staging, entries_expected(o), o->is_repaired && o->is_cleared);
        watch_moves(store, NULL);
        moves_reset(store, &o->moves);
        hash_clear(&o->m.staying, unref_key);
        pool_free(o->m.rekey.pool);
        free(o->jobs);
        free(o->name_jobs);
        free(o);
}

const struct migration_result *online_result(const struct online *o)
{
        return &o->m.result;
}

/* In a pause. An old file without a name may have been given one since the last walk. */
static bool has_late_arrival(struct online *o)
{
        bool has = moves_are_lossy(o->m.rekey.store);
        for (struct inode *moved; (moved = moves_take(o->m.rekey.store)); inode_unref(moved))
                has |= online_is_due(moved) && !migrator_why_left(&o->m, moved);
        return has;
}

/* Ends the migration, or else turns it round. The store changes its keys in the same pause.
 * Returns 1 if there is more to convert after all. */
static int change_keys(struct online *o, bool ends)
{
        struct migrator *m = &o->m;
        struct volume *volume = &m->session->volume;
        int err = migrator_fail(m, NULL, NULL, "sync the disk", staging_sync(&o->staging, true));
        if (err)
                return err;
        if (volume_is_outdated(volume))
                return migrator_refuse(m, NULL, NULL,
                                       "something else has replaced the configuration",
                                       ERR_OUTDATED);

        staging_pause_for(&o->staging, m->rekey.store->root);
        if (ends && has_late_arrival(o)) {
                staging_resume(&o->staging);
                return 1;
        }

        /* A mount goes on after a cancel has reversed the migration, so a saved count of entries
         * would soon be wrong. */
        uint64_t entries = ends || !m->rekey.store->mounted ? entries_expected(o) : 0;
        err = migrator_fail(m, NULL, NULL, "remove the staging directory",
                            staging_remove(&o->staging, entries));
        if (!err && (err = ends ? volume_finish_migration(volume, migrator_old_keys(m))
                                : migration_reverse(volume, false)) != ERR_STOPPED)
                err = migrator_pass_on(m, err);
        if (!err)
                store_take_keys(m->rekey.store, volume);
        if (!err && ends)
                migration_tidy(volume);
        else if (m->rekey.store->mounted)
                staging_drop_root_file(&o->staging);
        staging_resume(&o->staging);
        return err;
}

static int open_staging(struct online *o)
{
        int err = o->staging.journal ? online_drop_split(o) : load(o);
        if (err)
                return err;
        if (!(err = staging_open(&o->staging)) && !o->is_cleared &&
            !(err = staging_clear(&o->staging)) && !o->split.old &&
            online_split_is_pending(&o->staging))
                err = online_split_end(&o->staging, NULL);
        o->is_cleared |= !err;
        rekey_measure_space(&o->m.rekey);
        return migrator_fail(&o->m, NULL, NULL, "write the journal", err);
}

static int turn_round(struct online *o)
{
        int err = online_continue_split(o, true);
        if (err || (err = online_unwind(o)) || (err = change_keys(o, false)))
                return err;
        hash_clear(&o->m.staying, unref_key);
        o->m.new_key = false;
        o->m.result = (struct migration_result){ 0 };
        return open_staging(o);
}

static bool count_entry(struct walk_entry *entry)
{
        struct online *o = online_of(entry->dir);
        const struct stat *st = &entry->st;
        if (is_old(entry)) {
                o->left.entries++;
                o->left.bytes +=
                        rekey_estimate(&o->m.rekey, st, "", NULL).data / MAX(st->st_nlink, 1);
        }
        o->m.met += must_be_met(entry);
        return is_listed_directory(entry);
}

static int count(struct online *o)
{
        static const struct walk_ops ops = { .visit = count_entry };
        uint64_t departures = moves_departures(o->m.rekey.store);
        o->left = (struct migration_plan){ 0 };
        o->m.met = 0;
        int err = online_walk_with(o, &ops, NULL);
        if (err)
                return err;

        /* An entry that moved during the walk may have been met twice, and departs once more. */
        uint64_t twice = moves_departures(o->m.rekey.store) - departures;
        expect_arrivals(o);
        o->planned_entries = MAX(o->planned_entries, o->m.met + departures - MIN(twice, o->m.met));
        migrator_start_progress(&o->m, &o->left);
        o->is_counted = true;
        o->saved_at = 0;
        return online_save_progress(o);
}

/* The names of a file go over together, so it waits until the walk has met them all. */
static void convert_inode(struct online *o, struct inode *inode)
{
        struct stat st;
        if (migrator_why_left(&o->m, inode) || inode_stat(inode, &st) < 0)
                return;
        if (st.st_nlink < 2 || S_ISDIR(st.st_mode))
                online_queue(o, inode, &st);
        else if (!map_get(&o->linked, (uintptr_t)inode) &&
                 !migrator_fail(&o->m, NULL, NULL, "go on",
                                map_put(&o->linked, (uintptr_t)inode, 1)))
                inode_ref_weak(inode);
}

static void convert_moved(struct online *o, struct inode *inode)
{
        if (online_is_due(inode))
                convert_inode(o, inode);
}

static void drop_orphan(const struct walk_entry *entry)
{
        struct online *o = online_of(entry->dir);
        if (inode_sync(entry->dir->inode) < 0)
                return;
        staging_pause_for(&o->staging, entry->dir->inode);
        staging_touch(&o->staging, entry->dir->inode);
        rekey_drop_longname(&(struct rekey_job){
                .dir = entry->dir->inode, .name = entry->item->name, .keys = entry->item->keys });
        staging_resume(&o->staging);
}

static bool convert_entry(struct walk_entry *entry)
{
        if (entry->item->class == ENTRY_SHADOW)
                online_discard_shadow(entry);
        else if (entry->item->class == ENTRY_ORPHAN)
                drop_orphan(entry);
        else if (is_old(entry))
                convert_inode(online_of(entry->dir), entry->inode);
        return is_listed_directory(entry);
}

static bool convert_directory(struct walk_dir *dir)
{
        int due = rekey_directory_is_due(dir->inode);
        online_of(dir)->batch_directories++;
        migrator_walk_fail(DIR_ITSELF(dir), "read its attributes", due);
        return due <= 0 ? !due : online_queue_directory(online_of(dir), dir->inode) == 0;
}

static int convert_linked(struct online *o)
{
        size_t count = o->linked.count;
        void **nodes = (void **)calloc(count + 1, sizeof(void *));
        int err = nodes ? 0 : migrator_fail(&o->m, NULL, NULL, "go on", -ENOMEM);
        if (nodes)
                hash_list(&o->linked, nodes);
        for (size_t i = 0; nodes && !err && i < count; i++) {
                struct inode *inode =
                        (struct inode *)(uintptr_t)((struct hash_node *)nodes[i])->key;
                struct stat st;
                err = inode_stat(inode, &st) == 0 ? online_queue(o, inode, &st) : 0;
        }
        free((void *)nodes);
        return err;
}

static int convert_nameless(struct online *o)
{
        struct inode **inodes;
        ssize_t count = online_list_nameless(o->m.rekey.store, &inodes);
        int err = migrator_fail(&o->m, NULL, NULL, "go on", (int)MIN(count, 0));
        for (ssize_t i = 0; i < count; i++) {
                if (!err)
                        err = online_queue_nameless(o, inodes[i]);
                inode_unref(inodes[i]);
        }
        free((void *)inodes);
        return err;
}

static int convert_all(struct online *o)
{
        static const struct walk_ops ops = { convert_directory, .visit = convert_entry };
        int err = online_walk_with(o, &ops, convert_moved);
        if (!err && !(err = convert_linked(o)))
                err = convert_nameless(o);
        hash_clear(&o->linked, unref_key);
        int failure = online_run_batch(o);
        return err ? err : failure;
}

static void check_moved(struct online *o, struct inode *inode)
{
        const struct keyset *previous = online_previous_keys_of(inode);
        bool is_due = online_is_due(inode);
        if (previous || (is_due && migrator_why_left(&o->m, inode)))
                final_check_moved(&o->m, inode, previous);
        else
                o->m.still_due += is_due;
}

static int finish(struct online *o)
{
        o->m.planned_entries = entries_expected(o);
        migrator_judge_shortfall(&o->m);
        return change_keys(o, true);
}

static int convert_until_done(struct online *o)
{
        struct migrator *m = &o->m;
        for (uint64_t least = UINT64_MAX, idle_passes = 0; idle_passes < MOST_IDLE_PASSES;) {
                o->met_busy_directory = false;
                int err = convert_all(o);
                o->on_moved = check_moved;
                expect_arrivals(o);
                if (err || (err = final_check(m)) || (m->still_due == 0 && (err = finish(o)) <= 0))
                        return err;
                idle_passes = m->still_due < least ? 0 : idle_passes + 1;
                least = MIN(least, m->still_due);
                if (idle_passes && o->met_busy_directory)
                        return migrator_refuse(m, NULL, NULL,
                                               "its server refuses to rename a directory, as it "
                                               "does while a file in it is open",
                                               ERR_BUSY);
        }
        return migrator_refuse(m, NULL, NULL,
                               "entries under the old keys keep appearing; is something else "
                               "writing to the folder?",
                               ERR_BUSY);
}

int online_run(struct online *o)
{
        struct migrator *m = &o->m;
        const struct volume *volume = &m->session->volume;
        double began = clock_seconds();
        m->error = 0;
        o->rate_kib = m->rekey.store->mounted ? volume->config.migration.mode.rate_kib : 0;
        lock_mark_migration(volume->locks, 0);

        int err = o->is_repaired ? 0 : online_repair(o);
        o->is_repaired = !err;
        if (!err)
                err = open_staging(o);
        if (!err && volume->config.migration.mode.cancel == CANCEL_ASKED)
                err = turn_round(o);
        if (!err && !o->is_counted)
                err = count(o);
        if (!err && !(err = online_continue_split(o, false)))
                err = convert_until_done(o);
        m->result.seconds += clock_seconds() - began;
        lock_mark_migration(volume->locks, -1);
        return err;
}

int online_run_alone(struct migrator *m)
{
        struct online *o;
        int err = online_new(&o, m->session, m->rekey.reporter);
        if (!err)
                err = online_run(o);
        if (o) {
                m->result = o->m.result;
                m->rekey.target = o->m.rekey.target;
        }
        online_free(o);
        return err;
}
