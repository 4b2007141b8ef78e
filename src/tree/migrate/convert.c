#include "tree/migrate/migrator.h"

#include "store/rekey_split.h"
#include "tree/migrate/batch.h"
#include "tree/migrate/plan.h"

#include <stdio.h>

/* A group, with the inode that its names share. */
struct old_file {
        struct group *group;
        struct inode *inode;
        struct stat st;
};

static struct rekey_job job_for(enum rekey_kind kind, const struct member *member,
                                const struct old_file *file)
{
        return (struct rekey_job){ kind,
                                   member->dir,
                                   member->name,
                                   inode_store(member->dir)->ring.present,
                                   member->shares_longname,
                                   file->inode,
                                   .st = file->st };
}

static uint64_t space_of(const struct migrator *m, const struct rekey_job *job)
{
        uint64_t block = m->rekey.store->fs.block;
        if (job->kind != REKEY_COPY)
                return block;
        struct rekey_estimate estimate = rekey_estimate(&m->rekey, &job->st, job->name, NULL);
        return estimate.new_space + (estimate.gets_longname ? block : 0);
}

/* Adds a job to this batch or the next. */
static int queue(struct migrator *m, struct rekey_job job)
{
        int fits = batch_make_room(m, 1, space_of(m, &job));
        if (fits > 0)
                batch_add(m, &job);
        return fits < 0 ? fits : 0;
}

/* Discards the shadows that an earlier run had not finished. A shadow with several names was
 * finished, and other names of the group may have gone over to it, so its member is moved to the
 * front for the shadow to be adopted. Returns 1 if there is such a member. */
static int sort_out_shadows(struct migrator *m, const struct old_file *file)
{
        struct member **first = &file->group->members, **finished = NULL;
        bool discards = false;
        for (struct member **at = first; *at; at = &(*at)->next) {
                struct inode *shadow;
                struct stat st;
                int err = rekey_find_shadow((*at)->dir, (*at)->name, &shadow, &st);
                inode_unref(shadow);
                if (err == -ENOENT)
                        continue;
                if (err)
                        return migrator_fail(m, (*at)->dir, (*at)->name, "look at it", err);

                if (st.st_nlink > 1)
                        finished = at;
                else if ((err = queue(m, job_for(REKEY_DISCARD, *at, file))))
                        return err;
                discards |= st.st_nlink == 1;
        }
        if (finished && finished != first) {
                struct member *member = *finished;
                *finished = member->next;
                member->next = *first;
                *first = member;
        }
        int err = discards ? batch_run(m) : 0;
        return err ? err : finished != NULL;
}

static int link_member(struct migrator *m, const struct member *member, const struct old_file *file,
                       struct inode *source)
{
        struct rekey_job job = job_for(REKEY_LINK, member, file);
        job.source = source;
        return queue(m, job);
}

/* Some names of the group may be converted already, so leaving the file behind is now a failure. */
static int run_links(struct migrator *m, const struct old_file *file)
{
        const struct member *first = file->group->members;
        int err = batch_run(m);
        return !err && migrator_why_left(m, file->inode)
                       ? migrator_fail(m, first->dir, first->name, "give it all its new names",
                                       -EEXIST)
                       : err;
}

/* Links every member to a finished inode, in as many batches as it takes. The first goes last: it
 * is by its name that a resumed run finds the inode. */
static int link_members(struct migrator *m, const struct old_file *file, struct inode *source)
{
        int err = 0;
        for (const struct member *at = file->group->members->next; at && !err; at = at->next)
                err = link_member(m, at, file, source);
        if (!err && !(err = run_links(m, file)) &&
            !(err = link_member(m, file->group->members, file, source)))
                err = run_links(m, file);
        return err;
}

static int copy_large_group(struct migrator *m, const struct old_file *file)
{
        struct rekey_job job = job_for(REKEY_COPY, file->group->members, file);
        job.keep_old = true;
        int err = queue(m, job);
        if (err || (err = batch_run(m)) || migrator_why_left(m, file->inode))
                return err;

        struct inode *shadow;
        struct stat st;
        err = migrator_fail(m, job.dir, job.name, "look at it",
                            rekey_find_shadow(job.dir, job.name, &shadow, &st));
        if (!err)
                err = link_members(m, file, shadow);
        inode_unref(shadow);
        return err;
}

static int copy_group(struct migrator *m, const struct old_file *file)
{
        const struct group *group = file->group;
        struct rekey_job job = job_for(REKEY_COPY, group->members, file);
        int fits = batch_make_room(
                m, group->count, space_of(m, &job) + (group->count - 1) * m->rekey.store->fs.block);
        if (fits <= 0)
                return fits ? fits : copy_large_group(m, file);

        struct rekey_job *copy = batch_add(m, &job);
        for (const struct member *at = group->members->next; at; at = at->next) {
                job = job_for(REKEY_LINK, at, file);
                job.source_job = copy;
                batch_add(m, &job);
        }
        return 0;
}

static int refuse_split(struct migrator *m, const char *problem)
{
        char text[256];
        (void)snprintf(text, sizeof(text), "a large file is half converted, and %s", problem);
        return migrator_refuse(m, NULL, NULL, text, ERR_BAD_JOURNAL);
}

static int split_group(struct migrator *m, const struct old_file *file)
{
        struct rekey_job job = job_for(REKEY_COPY, file->group->members, file);
        int err = batch_run(m);
        if (err)
                return err;

        err = rekey_split(&m->rekey, &job, file->group->count);
        migrator_note_end(m, &job);
        if (err == ERR_BAD_JOURNAL)
                refuse_split(m, "the journal or the part file does not belong to it");
        else if (job.obstacle)
                err = migrator_leave_behind(m, file->inode, job.obstacle);
        else if (!migrator_fail(m, job.dir, job.name, "convert it", err) &&
                 !(err = link_members(m, file, job.shadow)))
                err = migrator_fail(m, NULL, NULL, "remove the part file",
                                    rekey_split_end(m->rekey.store));
        inode_unref(job.shadow);
        rekey_measure_space(&m->rekey);
        return err;
}

static bool is_too_large_to_copy(const struct migrator *m, const struct rekey_job *job)
{
        return S_ISREG(job->st.st_mode) && space_of(m, job) > m->rekey.budget;
}

static int convert_group(struct migrator *m, struct group *group, bool is_detached)
{
        struct old_file file = { .group = group };
        const struct member *first = group->members;
        int err = dir_lookup(first->dir, first->name, &file.inode, &file.st);
        if (err)
                return migrator_fail(m, first->dir, first->name, "look at it", err);

        uint64_t names;
        bool resumes_split = group == m->plan->split;
        int adopts = m->plan->may_have_shadows && !resumes_split ? sort_out_shadows(m, &file) : 0;
        struct rekey_job job = job_for(REKEY_COPY, group->members, &file);
        bool splits =
                resumes_split ||
                (!adopts && is_too_large_to_copy(m, &job) && file.st.st_nlink == group->count &&
                 rekey_split_size(m->rekey.store, &names) == 0 && migrator_probe(m)->can_split);
        bool is_half_done =
                adopts > 0 ||
                (resumes_split ? m->rekey.is_cancelled || rekey_split_is_finished(m->rekey.store)
                               : is_detached);
        if (adopts >= 0 && (is_half_done || !m->only_settles))
                err = splits ? split_group(m, &file) : copy_group(m, &file);
        err = adopts < 0 ? adopts : err;
        inode_unref(file.inode);
        group->done = true;
        return err;
}

/* If the folder was copied without its hard links, each name of the split file is now a file of its
 * own with the same holes. Those are read joined with the part file, while that is there. */
static int copy_detached_names(struct migrator *m, off_t size)
{
        int err = migrator_fail(m, NULL, NULL, "read the journal",
                                rekey_split_join(m->rekey.store, &m->session->volume, true));
        for (struct group *group = m->plan->groups; group && !err; group = group->next)
                if (group != m->plan->split && group->size == size)
                        err = convert_group(m, group, true);
        if (!err)
                err = batch_run(m);
        rekey_split_join(m->rekey.store, &m->session->volume, false);
        return err;
}

int convert_groups(struct migrator *m)
{
        struct group *split = m->plan->split;
        const char *problem;
        int err = rekey_split_check(m->rekey.store, &m->session->volume, split != NULL, &problem);
        if (err)
                return err == ERR_BAD_JOURNAL
                               ? refuse_split(m, problem)
                               : migrator_fail(m, NULL, NULL, "remove the part file", err);

        uint64_t names;
        off_t size = rekey_split_size(m->rekey.store, &names);
        if (split && split->count < names)
                err = copy_detached_names(m, size);
        if (!err && split)
                err = convert_group(m, split, false);
        for (struct group *group = m->plan->groups; group && !err; group = group->next)
                if (!group->done && group->count > 1)
                        err = m->rekey.reporter->stop ? ERR_STOPPED
                                                      : convert_group(m, group, false);
        return err ? err : batch_run(m);
}

static struct rekey_job job_of_entry(enum rekey_kind kind, struct inode *dir,
                                     const struct raw_dirent *item, struct inode *old,
                                     const struct stat *st)
{
        return (struct rekey_job){ kind, dir,      item->name, item->keys, item->shares_longname,
                                   old,  .st = *st };
}

static void convert_file(struct migrator *m, const struct walk_entry *entry)
{
        struct rekey_job job =
                job_of_entry(REKEY_COPY, entry->dir->inode, entry->item, entry->inode, &entry->st);
        if (!is_too_large_to_copy(m, &job)) {
                queue(m, job);
                return;
        }
        struct group group = { .members = member_new(entry), .count = 1 };
        if (group.members)
                convert_group(m, &group, false);
        else
                migrator_fail(m, NULL, NULL, "go on", -ENOMEM);
        member_free(group.members);
}

/* Results are not checked here: queue and convert_file report a failure and end the walk. */
static bool visit(struct walk_entry *entry)
{
        struct migrator *m = migrator_of(entry->dir);
        const struct raw_dirent *item = entry->item;
        mode_t mode = entry->st.st_mode;
        bool is_due = is_old(entry) && !migrator_why_left(m, entry->inode);
        if (item->class == ENTRY_ORPHAN)
                queue(m, job_of_entry(REKEY_ORPHAN, entry->dir->inode, item, NULL, &entry->st));
        else if (is_due && (S_ISREG(mode) || S_ISLNK(mode)))
                convert_file(m, entry);
        else if (is_due && !S_ISDIR(mode))
                queue(m, job_of_entry(REKEY_RENAME, entry->dir->inode, item, entry->inode,
                                      &entry->st));
        return item->class == ENTRY_LISTED && S_ISDIR(mode);
}

static bool enter(struct walk_dir *dir)
{
        if (!keep_both_forms(dir))
                return false;
        int due = rekey_directory_is_due(dir->inode);
        migrator_walk_fail(DIR_ITSELF(dir), "read its attributes", due);
        return due <= 0 ? !due
                        : queue(migrator_of(dir),
                                (struct rekey_job){ REKEY_DIRECTORY, .dir = dir->inode }) == 0;
}

static void leave(struct walk_dir *dir)
{
        struct migrator *m = migrator_of(dir);
        if (dir->parent && !m->error && !m->rekey.reporter->stop &&
            dir->item->keys != m->rekey.store->ring.target && !migrator_why_left(m, dir->inode))
                queue(m, job_of_entry(REKEY_RENAME, dir->parent->inode, dir->item, dir->inode,
                                      &dir->st));
}

int convert_tree(struct migrator *m)
{
        static const struct walk_ops ops = { enter, visit, leave, .fail = migrator_walk_fail,
                                             .allows_stale_listings = true };
        int err = migrator_walk(m, &ops);
        return err ? err : batch_run(m);
}

/* A shadow with further names may be all that is left of a group whose last old name this is. */
static bool settle_entry(struct walk_entry *entry)
{
        struct migrator *m = migrator_of(entry->dir);
        const struct raw_dirent *item = entry->item;
        if (item->class != ENTRY_SHADOW || S_ISDIR(entry->st.st_mode))
                return item->class == ENTRY_LISTED && S_ISDIR(entry->st.st_mode);

        struct raw_dirent named = *item;
        if (!(named.name = rekey_shadow_name(entry->dir->inode, entry->dir->listing, item)))
                return false;
        struct rekey_job job =
                job_of_entry(REKEY_DISCARD, entry->dir->inode, &named, NULL, &entry->st);
        if (entry->st.st_nlink > 1 && dir_lookup(job.dir, job.name, &job.old, &job.st) == 0 &&
            job.st.st_nlink == 1 && (job.st.st_mode & S_IFMT) == (entry->st.st_mode & S_IFMT)) {
                job.kind = REKEY_COPY;
                job.keys = m->rekey.store->ring.present;
        }
        if (batch_make_room(m, 1, 0) > 0)
                batch_add(m, &job);
        inode_unref(job.old);
        return false;
}

static bool settle_directory(struct walk_dir *dir)
{
        struct migrator *m = migrator_of(dir);
        if (dir->listing->incomplete)
                return !migrator_refuse(m, dir->inode, NULL,
                                        "its filesystem has listed only a part of it", -EIO);
        return !rekey_has_staged_id(dir->inode) ||
               queue(m, (struct rekey_job){ REKEY_DISCARD, .dir = dir->inode }) == 0;
}

int settle_shadows(struct migrator *m)
{
        static const struct walk_ops ops = { settle_directory, settle_entry,
                                             .fail = migrator_walk_fail,
                                             .allows_stale_listings = true };
        int err = migrator_walk(m, &ops);
        return err ? err : batch_run(m);
}
