/* Taking online jobs through their steps, in spells short enough for programs not to notice. */
#include "tree/migrate/online_state.h"

#include "store/damage.h"
#include "util/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* How long a pause lasts, and how much content is taken at a time, beside programs and without. */
#define BUSY_PAUSE_SECONDS 0.002
#define IDLE_PAUSE_SECONDS 0.02
#define BUSY_PIECE ((off_t)512 << 10)
#define IDLE_PIECE ((off_t)2 << 20)

/* The gap between two pauses of one switch. It is short, as programs may be waiting for the
 * switch. */
#define BREATH_MICROSECONDS 1000

void online_in_pauses(struct online *o, struct online_job *jobs, size_t count, online_step *step)
{
        for (size_t i = 0; i < count;) {
                bool is_busy = online_is_busy(o);
                staging_pause(&o->staging);
                double end = clock_seconds() + (is_busy ? BUSY_PAUSE_SECONDS : IDLE_PAUSE_SECONDS);
                do {
                        struct online_job *job = &jobs[i++];
                        int err = job->err && step != online_unanchor && step != online_detach
                                          ? 0
                                          : step(&o->m.rekey, &o->staging, job);

                        /* An entry may stay behind only if its shadow is gone, or that would hide
                         * it in the end. */
                        if (err && step == online_detach)
                                job->obstacle = NULL;
                        job->err = err ? err : job->err;
                } while (i < count && clock_seconds() < end);
                staging_resume(&o->staging);
                if (is_busy && i < count)
                        usleep(BREATH_MICROSECONDS);
        }
}

off_t online_stream(struct online *o, struct online_job *job, struct extent range, bool compares)
{
        /* For copying, the range's length counts data alone, as holes take no space. */
        off_t at = range.begin, left = range.end - range.begin;
        while (at >= 0 && at != ONLINE_END && (compares ? at < range.end : left > 0)) {
                off_t piece = online_is_busy(o) || o->rate_kib ? BUSY_PIECE : IDLE_PIECE;
                uint64_t before = job->counted;
                bool is_appended = online_is_appended(job, at);
                job->is_spread = piece == IDLE_PIECE;
                at = compares ? online_compare(&o->m.rekey, job, (struct extent){ at, range.end },
                                               piece)
                              : online_copy(&o->m.rekey, job, at, MIN(piece, left));
                left -= 2 * (off_t)(job->counted - before) + 1;
                if (is_appended)
                        online_hurry(o, job->counted - before);
                else
                        online_rest(o);
        }
        return at;
}

static void fail_all(struct online_job *jobs, size_t count, int err)
{
        for (size_t i = 0; i < count; i++)
                jobs[i].err = jobs[i].err ? jobs[i].err : err;
}

/* A stop is not heeded here, as programs may be waiting. */
int online_switch(struct online *o, struct online_job *jobs, size_t count)
{
        online_in_pauses(o, jobs, count, online_publish);
        int err = staging_sync(&o->staging, !online_is_busy(o));
        fail_all(jobs, count, err);

        bool has_anchors = false;
        for (struct online_job *job = jobs; job < jobs + count; job++) {
                if (!job->err)
                        job->err = online_anchor(&o->m.rekey, &o->staging, job);
                has_anchors |= job->has_anchor;
        }
        if (has_anchors)
                fail_all(jobs, count, err = staging_sync(&o->staging, false));

        online_in_pauses(o, jobs, count, online_release);
        int unsynced = staging_sync(&o->staging, !online_is_busy(o));

        /* If an old name may be left, keep the anchor: the next run needs it to finish the
         * switch. */
        for (struct online_job *job = jobs; job < jobs + count; job++)
                if (job->has_anchor && job->is_released && (job->err || unsynced))
                        job->has_anchor = o->is_repaired = o->is_cleared = false;
        err = err ? err : unsynced;
        if (has_anchors) {
                online_in_pauses(o, jobs, count, online_unanchor);
                unsynced = staging_sync(&o->staging, false);
        }
        online_in_pauses(o, jobs, count, online_detach);
        return migrator_fail(&o->m, NULL, NULL, "sync the disk", err ? err : unsynced);
}

int online_judge(struct online *o, struct online_job *job)
{
        struct migrator *m = &o->m;
        struct reporter *reporter = m->rekey.reporter;
        char name[NAME_MAX + 1] = "";
        struct inode *dir = inode_parent(job->old, name);
        int err = 0;
        if (job->is_released) {
                uint64_t bytes = rekey_estimate(&m->rekey, &job->st, name, NULL).data;
                m->result.entries += job->name_count;
                m->result.bytes += bytes;
                reporter->entries_done += job->name_count;
                reporter_advance(reporter, bytes - MIN(bytes, job->counted));
                if (dir)
                        migrator_note_end(m, &(struct rekey_job){ .dir = dir,
                                                                  .name = name,
                                                                  .st = job->st,
                                                                  .is_abrupt = job->is_abrupt });
        } else if (!job->is_split) {
                reporter->bytes_done -= MIN(job->counted, reporter->bytes_done);
        }

        if (job->obstacle && dir)
                err = migrator_leave_behind(m, job->old, job->obstacle);
        else if (dir || job->err == -ENOSPC || job->err == -EDQUOT)
                err = migrator_fail(m, dir, name, "convert it", job->err);
        inode_unref(dir);
        return err;
}
