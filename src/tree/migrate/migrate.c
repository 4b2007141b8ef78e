#include "tree/migrate/migrate.h"

#include "store/migration.h"
#include "tree/migrate/batch.h"
#include "tree/migrate/online.h"
#include "tree/migrate/plan.h"
#include "util/clock.h"
#include "volume/migration_lock.h"

#include <stdlib.h>
#include <sys/param.h>

static void between_windows(struct rekey *r)
{
        migrator_keep_in_touch((struct migrator *)((char *)r - offsetof(struct migrator, rekey)));
}

void migrator_init(struct migrator *m, struct session *session, struct reporter *reporter,
                   const struct settings *target, bool new_key)
{
        *m = (struct migrator){ .rekey = { &session->store, *target, .reporter = reporter,
                                           .between_windows = between_windows, .pace = FIRST_PACE },
                                .session = session,
                                .new_key = new_key };
}

void migrator_free(struct migrator *m)
{
        batch_free(m);
        plan_free(m);
        pool_free(m->rekey.pool);
        hash_clear(&m->staying, free);
        if (m->planned_keys)
                store_close(&m->session->store);
        keyset_free(m->planned_keys);
}

int migrator_plan(struct migrator *m, struct migration_plan *plan)
{
        const struct volume *volume = &m->session->volume;
        if (!volume->target && !m->new_key) {
                if (!(m->planned_keys = keyset_new(volume->masters->present, &m->rekey.target)))
                        return migrator_fail(m, NULL, NULL, "go on", -ENOMEM);
                store_set_target(m->rekey.store, m->planned_keys);
        }
        int err = preflight_store(m);
        if (err || (err = plan_take(m)))
                return err;
        *plan = m->plan->figures;
        m->planned_entries = m->plan->all_entries;

        /* Keep the plan for the run, unless the run must plan again with the journal open or with
         * access to unreadable directories. */
        if (volume->config.migrating || m->plan->groups || plan->closed_directories)
                plan_free(m);
        return 0;
}

int migrator_begin(struct migrator *m, const struct slot_request *new_key,
                   struct migration_mode mode)
{
        struct volume *volume = &m->session->volume;
        int err = migrator_pass_on(m, session_begin_writing(m->session));
        if (err || volume->config.migrating)
                return err;
        if (lock_has_followers(volume->locks))
                return migrator_refuse(
                        m, NULL, NULL,
                        "the volume is busy: a read-only mount or another command is using it",
                        ERR_BUSY);

        /* After a failure the configuration may record the migration all the same. */
        m->is_untouched = true;
        if (!(err = migrator_pass_on(m, migration_begin(volume, &m->rekey.target, new_key,
                                                        m->planned_entries, mode))))
                store_set_target(m->rekey.store, volume->target);
        return err;
}

static int prepare(struct migrator *m)
{
        struct reporter *reporter = m->rekey.reporter;
        struct migration_history history = { 0 };
        m->is_running = true;
        lock_mark_migration(m->session->volume.locks, 0);
        if (!m->rekey.pool)
                m->rekey.pool = pool_new(POOL_MAX_WORKERS);
        m->batch = batch_new();
        int err = m->rekey.pool && m->batch
                          ? migrator_pass_on(m, migration_open(m->rekey.store, &m->session->volume,
                                                               &history))
                          : migrator_fail(m, NULL, NULL, "go on", -ENOMEM);
        m->is_untouched |= history.is_untouched;
        reporter->bytes_done = history.progress.bytes_done;
        reporter->bytes_total = history.progress.bytes_total;
        reporter->entries_done = history.progress.entries_done;
        reporter->entries_total = history.progress.entries_total;

        if (err || (!m->plan && (err = plan_take(m))) ||
            (err = migrator_fail(m, NULL, NULL, "sync the disk",
                                 migration_drop_unclaimed(m->rekey.store))))
                return err;
        rekey_measure_space(&m->rekey);
        migrator_start_progress(m, &m->plan->figures);
        m->planned_entries =
                MAX(MAX(history.planned_entries, m->plan->all_entries), reporter->entries_total);
        return migrator_save(m);
}

/* One pass is enough unless the backing store has left entries out of a listing. */
static int convert_all(struct migrator *m)
{
        int err = convert_groups(m);
        for (uint64_t due = UINT64_MAX; !err && due; due = m->still_due)
                if (!(err = convert_tree(m)) && !(err = final_check(m)) && m->still_due >= due)
                        err = migrator_refuse(m, NULL, NULL,
                                              "entries under the old keys keep appearing; is "
                                              "something else writing to the folder?",
                                              ERR_BUSY);
        return err;
}

int migrator_settle(struct migrator *m)
{
        m->only_settles = true;
        int err = prepare(m);
        m->may_be_unsettled = !err && m->plan->all_entries < m->planned_entries;

        /* An online migration would replace the originals that unfinished copies hide. */
        if (m->may_be_unsettled && m->session->volume.config.migration.mode.cancel &&
            !m->rekey.is_cancelled)
                err = migrator_refuse(m, NULL, NULL,
                                      "entries are missing; bring them back, or cancel without "
                                      "--online",
                                      ERR_REFUSED);
        if (!err && !(err = convert_groups(m)))
                err = settle_shadows(m);
        struct migration_progress progress = rekey_progress(&m->rekey);
        batch_free(m);
        plan_free(m);
        migrator_fail(m, NULL, NULL, "sync the disk", migration_close(m->rekey.store, &progress));
        m->only_settles = false;
        return m->error ? m->error : err;
}

static int turn_round(struct migrator *m)
{
        struct volume *volume = &m->session->volume;
        m->rekey.is_cancelled = true;
        int err = migrator_settle(m);
        if (err || (err = migrator_pass_on(m, migration_reverse(volume, m->may_be_unsettled))))
                return err;

        m->rekey.is_cancelled = m->is_untouched = false;
        m->rekey.target = volume->config.migration.target;
        hash_clear(&m->staying, free);
        store_close(m->rekey.store);
        return migrator_fail(m, NULL, NULL, "read the folder", store_open(m->rekey.store, volume));
}

int migrator_run(struct migrator *m)
{
        const struct migration_mode *mode = &m->session->volume.config.migration.mode;
        if (mode->online)
                return online_run_alone(m);

        double began = clock_seconds();
        int err = mode->cancel == CANCEL_ASKED ? turn_round(m) : 0;
        if (err)
                return err;
        err = prepare(m);
        struct migration_progress before = rekey_progress(&m->rekey);
        if (!err)
                err = convert_all(m);

        struct migration_progress after = rekey_progress(&m->rekey);
        m->result.entries = after.entries_done - before.entries_done;
        m->result.bytes = after.bytes_done - before.bytes_done;
        m->result.seconds = clock_seconds() - began;
        batch_free(m);
        plan_free(m);
        migrator_fail(m, NULL, NULL, "sync the disk",
                      migration_close(m->rekey.store, err ? &after : NULL));
        store_close(m->rekey.store);
        if (m->error || err)
                return m->error ? m->error : err;

        migrator_judge_shortfall(m);
        if (!(err = migrator_pass_on(
                      m, volume_finish_migration(&m->session->volume, migrator_old_keys(m)))))
                migration_tidy(&m->session->volume);
        return err;
}
