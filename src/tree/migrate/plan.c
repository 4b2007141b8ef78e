#include "tree/migrate/plan.h"

#include "store/migration.h"
#include "store/rekey_split.h"
#include "store/rekey_xattr.h"
#include "util/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* For the journal, the configuration and the smallest step. */
#define ROOM_TO_WORK ((uint64_t)1 << 20)
#define INODES_TO_WORK 8

/* What a directory spends on an entry, besides its name. */
#define LISTING_RECORD 12

struct member *member_new(const struct walk_entry *entry)
{
        struct member *member = malloc(sizeof(*member) + strlen(entry->item->name) + 1);
        if (member) {
                *member = (struct member){ NULL, inode_ref(entry->dir->inode),
                                           entry->item->shares_longname };
                stpcpy(member->name, entry->item->name);
        }
        return member;
}

void member_free(struct member *member)
{
        if (member)
                inode_unref(member->dir);
        free(member);
}

static struct group *group_for(struct plan *plan, const struct walk_entry *entry, uint64_t space)
{
        struct group *group = (struct group *)map_get(&plan->group_of, inode_number(entry->inode));
        if (group)
                return group;

        group = malloc(sizeof(*group));
        if (!group || map_put(&plan->group_of, inode_number(entry->inode), (uintptr_t)group) < 0) {
                free(group);
                return NULL;
        }
        *group = (struct group){ .links = entry->st.st_nlink,
                                 .changed = time_digest(entry->st.st_ctim),
                                 .space = space,
                                 .size = S_ISREG(entry->st.st_mode) ? entry->st.st_size : 0 };
        *plan->last_group = group;
        plan->last_group = &group->next;
        return group;
}

/* Returns how many names the entry is known by, so far. */
static ssize_t join_group(struct migrator *m, const struct walk_entry *entry, uint64_t space)
{
        uint64_t names;
        off_t split_size = rekey_split_size(m->rekey.store, &names);
        bool may_be_split =
                split_size && S_ISREG(entry->st.st_mode) && entry->st.st_size == split_size;
        if (entry->st.st_nlink < 2 && !may_be_split)
                return 1;

        struct group *group = group_for(m->plan, entry, space);
        struct member *member = group ? member_new(entry) : NULL;
        if (!member)
                return migrator_fail(m, NULL, NULL, "keep track of the hard links", -ENOMEM);

        bool is_recorded = may_be_split && rekey_split_is_at(entry->dir->inode, member->name);
        if (is_recorded)
                m->plan->split = group;
        struct member **at =
                is_recorded || !group->members ? &group->members : &group->members->next;
        member->next = *at;
        *at = member;
        return (ssize_t)++group->count;
}

static void count_old(struct migrator *m, const struct walk_entry *entry)
{
        struct plan *plan = m->plan;
        struct migration_plan *figures = &plan->figures;
        struct rekey_estimate estimate =
                rekey_estimate(&m->rekey, &entry->st, entry->item->name, entry->inode);
        figures->entries++;
        if (estimate.gets_longname && !estimate.had_longname) {
                figures->growth += m->rekey.store->fs.block;
                figures->inodes_needed++;
        }
        entry->dir->sum += (2U + estimate.had_longname + estimate.gets_longname) *
                           (LISTING_RECORD + strlen(entry->item->entry));

        if ((S_ISREG(entry->st.st_mode) || S_ISLNK(entry->st.st_mode)) &&
            join_group(m, entry, estimate.old_space) == 1) {
                figures->bytes += estimate.data;
                figures->growth += estimate.new_space - MIN(estimate.new_space, estimate.old_space);
                plan->old_space += estimate.old_space;
                plan->largest = MAX(plan->largest, estimate.old_space);
        }
}

/* A directory holds its entries beside their shadows for a while, and on most filesystems it never
 * shrinks again. Once it outgrows a block, it has an index, and its blocks are two thirds full. */
static void count_listing(struct walk_dir *dir)
{
        struct migrator *m = migrator_of(dir);
        uint64_t block = m->rekey.store->fs.block, present = (uint64_t)dir->st.st_blocks * 512;
        if (present > 0 && dir->sum > block) {
                uint64_t grown = roundup(dir->sum * 3 / 2, block) + block;
                m->plan->figures.growth += grown - MIN(grown, present);
        }
}

/* Makes a change to a directory that leaves its mode and times as they are. */
static int change_directory(struct walk_dir *dir,
                            int (*change)(struct inode *, const struct raw_dirent *),
                            const struct raw_dirent *item)
{
        struct migrator *m = migrator_of(dir);
        int err = migration_hold_attrs(dir->inode, NULL, &dir->st);
        if (!err && !(err = migrator_save(m)))
                err = change(dir->inode, item);
        int restored = migration_restore_attrs(dir->inode, NULL, dir->inode);
        return err ? err : restored;
}

/* Before anything has been converted, an entry that an old one hides is no shadow of ours: it was
 * left by an earlier migration away from the very same keys, or came back from a backup. It must
 * not be discarded. If the plan could not look into its directory, it is too late to refuse. */
static void meet_shadow(struct migrator *m, const struct walk_entry *entry)
{
        if (!entry->item->name || (m->session->volume.config.migrating && !m->is_untouched))
                return;
        if (m->is_running)
                migrator_walk_fail(entry, "set an older copy of it aside",
                                   change_directory(entry->dir, rekey_set_aside, entry->item));
        else
                migrator_refuse(m, entry->dir->inode, entry->item->name,
                                "an entry of this name exists under the new keys too; 'xoofs "
                                "check --repair' sorts that out, or else rename this one",
                                ERR_REFUSED);
}

static int mtime_of(struct walk_dir *dir, const struct raw_dirent *item, double *seconds)
{
        struct inode *inode;
        struct stat st;
        int err = dir_get(dir->inode, item, &inode, &st);
        inode_unref(inode);
        *seconds = err ? 0 : (double)st.st_mtime + (double)st.st_mtim.tv_nsec / 1e9;
        return err;
}

/* A copy gets its original's time last, so an unfinished one is the younger form. */
static int set_younger_aside(struct walk_dir *dir, const struct raw_dirent *shadow)
{
        const struct raw_dirent *listed = shadow;
        FOR_EACH_ITEM(item, dir->listing)
                if (item->class == ENTRY_LISTED && strcmp(item->name, shadow->name) == 0)
                        listed = item;
        double listed_time, shadow_time;
        int err = mtime_of(dir, listed, &listed_time);
        if (err || (err = mtime_of(dir, shadow, &shadow_time)))
                return err;
        return change_directory(dir, rekey_set_aside, listed_time > shadow_time ? listed : shadow);
}

bool keep_both_forms(struct walk_dir *dir)
{
        struct migrator *m = migrator_of(dir);
        if (!m->is_running || !migrator_is_reversed(m) ||
            !config_has_pinned_keys(&m->session->volume.config))
                return true;

        bool has_any = false;
        FOR_EACH_ITEM(item, dir->listing) {
                if (item->class != ENTRY_SHADOW || !item->name || m->error)
                        continue;
                has_any = true;
                migrator_fail(m, dir->inode, item->name, "keep both of its forms",
                              set_younger_aside(dir, item));
        }
        return !m->error && (!has_any || walk_list_anew(dir) == 0);
}

static bool visit(struct walk_entry *entry)
{
        struct migrator *m = migrator_of(entry->dir);
        const struct raw_dirent *item = entry->item;
        bool is_new = item->keys && item->keys == m->rekey.store->ring.target;
        m->plan->may_have_shadows |= is_new || item->class == ENTRY_SHADOW;
        m->plan->figures.irregular += is_hidden_content(item) && item->class != ENTRY_FOREIGN;
        m->plan->all_entries += must_be_met(entry);
        if (item->class == ENTRY_SHADOW)
                meet_shadow(m, entry);
        if (m->error || !item->name || (item->class != ENTRY_LISTED && item->class != ENTRY_SHADOW))
                return false;

        int err = m->is_running
                          ? migration_restore_attrs(entry->dir->inode, item->name, entry->inode)
                          : 0;
        if (err != -ESTALE) /* what was set aside just now has no record */
                migrator_walk_fail(entry, "put back its mode and times", err);
        if (is_old(entry) && (m->only_settles || preflight_entry(entry) == 0))
                count_old(m, entry);
        return item->class == ENTRY_LISTED && S_ISDIR(entry->st.st_mode) && !m->error;
}

static bool enter(struct walk_dir *dir)
{
        struct migrator *m = migrator_of(dir);
        int err = m->is_running ? rekey_xattr_recover(dir->inode) : 0;
        migrator_walk_fail(DIR_ITSELF(dir), "put back an attribute", err);
        return !err && keep_both_forms(dir);
}

static void fail(const struct walk_entry *entry, const char *action, int err)
{
        struct migrator *m = migrator_of(entry->dir);
        if (err == -EACCES && !m->is_running && entry->inode && entry->item)
                m->plan->figures.closed_directories++;
        else
                migrator_walk_fail(entry, action, err);
}

static bool recount_name(struct walk_entry *entry)
{
        const struct stat *st = &entry->st;
        struct plan *plan = migrator_of(entry->dir)->plan;
        struct group *group = (struct group *)map_get(&plan->group_of, inode_number(entry->inode));
        if (group && is_old(entry)) {
                group->recount++;
                group->has_changed |=
                        st->st_nlink != group->links || time_digest(st->st_ctim) != group->changed;
        }
        return entry->item->class == ENTRY_LISTED && S_ISDIR(st->st_mode);
}

static void pass_over(const struct walk_entry *entry, const char *action, int err)
{
        (void)entry, (void)action, (void)err;
}

/* Beside a mount, a name that comes, goes or moves during the walk passes for one outside the
 * volume. So a second walk has to meet the file unchanged, and miss as many names. */
static int confirm_outside_links(struct migrator *m)
{
        static const struct walk_ops ops = { .visit = recount_name, .fail = pass_over };
        bool has_any = false;
        for (const struct group *group = m->plan->groups; group; group = group->next)
                has_any |= group->count < group->links;
        int err = has_any ? migrator_walk(m, &ops) : 0;
        for (struct group *group = m->plan->groups; group; group = group->next)
                if (group->has_changed || group->recount != group->count)
                        group->links = group->count;
        return err;
}

static void add_up_space(struct migrator *m)
{
        const struct plan *plan = m->plan;
        struct migration_plan *figures = &m->plan->figures;
        for (const struct group *group = plan->groups; group; group = group->next) {
                figures->shared_files += group->count < group->links;
                figures->shared_bytes += group->count < group->links ? group->space : 0;
        }
        figures->inodes_needed += figures->shared_files + INODES_TO_WORK;
        figures->space_free = rekey_measure_space(&m->rekey);
        figures->inodes_free = m->rekey.free_inodes;

        const struct fs_traits *fs = &m->rekey.store->fs;
        if (fs->overlay && migrator_probe(m)->has_lower_layer)
                figures->lower_bytes = plan->old_space;
        else if (plan->largest > m->rekey.budget && !migrator_probe(m)->can_split)
                figures->largest_whole = plan->largest;
        else if (plan->largest > m->rekey.budget)
                figures->extent_bytes = MIN(plan->largest, fs->largest_extent);

        figures->space_needed = figures->growth + figures->shared_bytes + figures->largest_whole +
                                figures->extent_bytes + figures->lower_bytes + ROOM_TO_WORK;
}

int plan_take(struct migrator *m)
{
        static const struct walk_ops ops = { enter, visit, count_listing, .fail = fail };
        plan_free(m);
        if (!(m->plan = calloc(1, sizeof(*m->plan))))
                return migrator_fail(m, NULL, NULL, "go on", -ENOMEM);
        m->plan->last_group = &m->plan->groups;

        int err = migrator_walk(m, &ops);
        if (!err && !m->is_running && lock_has_writable_mount(m->session->volume.locks))
                err = confirm_outside_links(m);
        hash_clear(&m->plan->group_of, free);
        if (!err)
                add_up_space(m);
        return err;
}

void plan_free(struct migrator *m)
{
        for (struct group *group = m->plan ? m->plan->groups : NULL, *after; group; group = after) {
                for (struct member *member = group->members, *next; member; member = next) {
                        next = member->next;
                        member_free(member);
                }
                after = group->next;
                free(group);
        }
        free(m->plan);
        m->plan = NULL;
}
