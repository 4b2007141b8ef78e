/* Converting a file online that is too large to exist twice. */
#include "tree/migrate/online_state.h"

#include "store/online_split.h"
#include "util/clock.h"

#include <sys/param.h>

#define MOST_TRIES 8

/* Probing makes a file in the root, and so needs a pause, which puts the root's times back. */
bool online_can_split(struct online *o)
{
        if (!o->m.has_probe) {
                staging_pause_for(&o->staging, o->m.rekey.store->root);
                staging_touch(&o->staging, o->m.rekey.store->root);
                migrator_probe(&o->m);
                staging_resume(&o->staging);
        }
        return migrator_probe(&o->m)->can_split;
}

static off_t move_window(struct online *o, struct online_job *job, off_t from)
{
        double began = clock_seconds();
        rekey_measure_space(&o->m.rekey);
        uint64_t window =
                online_is_appended(job, from) ? rekey_step_size(&o->m.rekey) : online_step_size(o);
        off_t step = job->is_split ? (off_t)window : ONLINE_END - from;
        off_t reached = online_stream(o, job, (struct extent){ from, from + step }, false);
        int err = reached < 0 ? (int)reached : online_sync_replica(job);
        if (!err)
                err = error_in(online_stream(o, job, (struct extent){ from, reached }, true));
        if (!err && reached != ONLINE_END &&
            !(err = online_split_advance(&o->staging, job, reached)))
                err = online_save_progress(o);
        rekey_adjust_pace(&o->m.rekey, began);
        return err ? err : reached;
}

static int go_forward(struct online *o, struct online_job *job, off_t at)
{
        while (at >= 0 && at != ONLINE_END)
                at = move_window(o, job, at);
        job->err = error_in(at);
        online_in_pauses(o, job, 1, online_foresee);
        staging_save_times(&o->staging);
        return online_switch(o, job, 1);
}

static off_t take_up(struct online *o, struct online_job *job)
{
        off_t boundary = online_split_restart(job);
        int err = boundary > 0 ? online_split_punch(&o->staging, job) : 0;
        return err ? err : boundary;
}

static int go_back(struct online *o, struct online_job *job)
{
        off_t boundary;
        do {
                rekey_measure_space(&o->m.rekey);
                boundary = online_split_retreat(&o->m.rekey, &o->staging, job);
                online_rest(o);
        } while (boundary > 0);
        return (int)boundary;
}

/* A job that has failed stays, with its replica, while the part file holds what exists nowhere
 * else.
 */
static int conclude(struct online *o, bool goes_back)
{
        struct online_job *job = &o->split;
        if (job->is_released && !o->is_repaired)
                return migrator_fail(&o->m, job->old, NULL, "convert it", job->err);

        bool is_whole = !job->is_split || job->is_released || online_split_restart(job) == -ESTALE;
        if (!is_whole && (goes_back || job->obstacle)) {
                int stuck = go_back(o, job);
                is_whole = !stuck;
                if (stuck) {
                        job->err = stuck;
                        job->obstacle = NULL;
                }
        }
        int err = is_whole && job->is_split
                          ? migrator_fail(&o->m, NULL, NULL, "remove the part file",
                                          online_split_end(&o->staging, job))
                          : 0;
        if (err)
                return err;

        if (!is_whole && job->err == -ESTALE)
                return 0;
        err = online_judge(o, job);
        if (!is_whole)
                return err ? err : job->err;
        online_job_free(job);
        inode_unref(job->old);
        *job = (struct online_job){ 0 };
        return err;
}

int online_continue_split(struct online *o, bool goes_back)
{
        struct online_job *job = &o->split;
        int err = 0;
        for (int tries = 0; !err && job->old; tries++) {
                if (tries == MOST_TRIES)
                        return migrator_refuse(
                                &o->m, NULL, NULL,
                                "something else keeps changing a large file that is half converted",
                                ERR_BUSY);
                job->err = 0;
                job->obstacle = NULL;
                if (!goes_back && !job->is_released)
                        err = go_forward(o, job, take_up(o, job));
                int failure = conclude(o, goes_back);
                err = err ? err : failure;
        }
        return err;
}

int online_drop_split(struct online *o)
{
        struct online_job *job = &o->split;
        if (!job->old || job->is_released || online_split_restart(job) != -ESTALE)
                return 0;
        job->err = 0;
        job->obstacle = NULL;
        return conclude(o, false);
}

int online_convert_large(struct online *o, struct inode *inode)
{
        struct online_job *job = &o->split;
        *job = (struct online_job){ .old = inode_ref(inode) };
        job->err = online_prepare(&o->m.rekey, &o->staging, job);
        online_in_pauses(o, job, 1, online_attach);
        if (!job->err)
                job->err = online_split_begin(&o->m.rekey, &o->staging, job);
        int err = go_forward(o, job, job->err), failure = conclude(o, false);
        return err ? err : failure ? failure : online_continue_split(o, false);
}

static bool look_for_split(struct walk_entry *entry)
{
        struct online *o = online_of(entry->dir);
        const struct stat *st = &entry->st;
        if (entry->item->class != ENTRY_LISTED && !needs_alias(entry->item))
                return false;
        bool is_likely = online_split_is_likely(&o->staging, st);
        if (entry->item->keys != o->m.rekey.store->ring.present || !S_ISREG(st->st_mode) ||
            entry->inode == o->split.old || !(is_likely || o->searches_widely))
                return S_ISDIR(st->st_mode);

        /* Remember an error: if this is the split file and the search misses it, its part file
         * could be removed. */
        int moved = online_split_has_moved(entry->inode);
        if (moved == ERR_BAD_JOURNAL || (is_likely && moved < 0))
                o->search_error = moved;
        if (moved <= 0)
                return false;

        /* In a copy of the folder without hard links, each name is a file with the same holes. */
        if (o->split.old) {
                if (!migrator_fail(&o->m, NULL, NULL, "open the staging directory",
                                   staging_open(&o->staging)) &&
                    !online_queue(o, entry->inode, st))
                        online_run_batch(o);
                return false;
        }
        o->split.old = inode_ref(entry->inode);
        migrator_walk_fail(entry, "go on converting it",
                           online_split_resume(&o->m.rekey, &o->staging, &o->split));
        return false;
}

int online_find_split(struct online *o)
{
        static const struct walk_ops ops = { .visit = look_for_split };
        int search = online_split_begin_search(&o->staging, &o->m.session->volume), err = 0;
        for (int pass = SEARCH_LIKELY; pass <= search && !err && !o->split.old; pass++) {
                o->searches_widely = pass == SEARCH_ALL;
                err = online_walk(o, &ops);
        }
        int verdict = online_split_end_search(&o->staging, o->split.old);
        if (err || o->split.old)
                return err;

        err = search < 0 ? search : o->search_error ? o->search_error : verdict;
        if (err == ERR_BAD_JOURNAL)
                return migrator_refuse(&o->m, NULL, NULL,
                                       "a large file is half converted, and its backing file, its "
                                       "part file or the journal is missing or out of date",
                                       err);
        return migrator_fail(&o->m, NULL, NULL, "read a large file that is half converted", err);
}
