/* The walks that clear up after a crash, and before a cancel. */
#include "tree/migrate/online_state.h"

#include "store/online_leftovers.h"
#include "store/rekey_xattr.h"

static bool repair_entry(struct walk_entry *entry)
{
        struct online *o = online_of(entry->dir);
        if (is_shadow(entry) && entry->st.st_nlink > 1) {
                staging_pause_for(&o->staging, entry->dir->inode);
                int err = online_finish_release(&o->staging, entry->dir->inode, entry->item->name,
                                                entry->inode);
                staging_resume(&o->staging);
                migrator_walk_fail(entry, "finish converting it", err);
        }
        return (entry->item->class == ENTRY_LISTED || needs_alias(entry->item)) &&
               S_ISDIR(entry->st.st_mode);
}

static bool repair_directory(struct walk_dir *dir)
{
        struct online *o = online_of(dir);
        staging_recover_times(&o->staging, dir->inode);
        if (!online_has_saved_xattr(&o->staging))
                return true;
        int err = staging_open(&o->staging);
        staging_pause(&o->staging);
        if (!err)
                err = staging_with_journal(&o->staging, rekey_xattr_recover, dir->inode);
        staging_resume(&o->staging);
        migrator_walk_fail(DIR_ITSELF(dir), "put back an attribute", err);
        return !err;
}

static int sync_all(struct online *o)
{
        return migrator_fail(&o->m, NULL, NULL, "sync the disk", staging_sync(&o->staging, true));
}

/* The walk removes entries because others are there, which after a kill may not be on the disk. */
int online_repair(struct online *o)
{
        static const struct walk_ops ops = { repair_directory, .visit = repair_entry };
        int err = sync_all(o);
        if (!err)
                err = online_walk_with(o, &ops, NULL);
        return err ? err : sync_all(o);
}

void online_discard_shadow(const struct walk_entry *entry)
{
        struct online *o = online_of(entry->dir);
        const char *name = rekey_shadow_name(entry->dir->inode, entry->dir->listing, entry->item);
        if (!name)
                return;
        staging_pause_for(&o->staging, entry->dir->inode);
        int err = online_discard(&o->staging, entry->dir->inode, name);
        staging_resume(&o->staging);
        migrator_walk_fail(entry, "remove its unfinished copy", err);
}

static bool unwind_entry(struct walk_entry *entry)
{
        if (entry->item->class == ENTRY_SHADOW)
                online_discard_shadow(entry);
        return (entry->item->class == ENTRY_LISTED || needs_alias(entry->item)) &&
               S_ISDIR(entry->st.st_mode);
}

static bool unwind_directory(struct walk_dir *dir)
{
        struct online *o = online_of(dir);
        if (!rekey_has_staged_id(dir->inode))
                return true;
        staging_pause_for(&o->staging, dir->inode);
        staging_touch(&o->staging, dir->inode);
        int err = rekey_build(&o->m.rekey, &(struct rekey_job){ REKEY_DISCARD, .dir = dir->inode });
        staging_resume(&o->staging);
        migrator_walk_fail(DIR_ITSELF(dir), "remove its new id file", err);
        return true;
}

int online_unwind(struct online *o)
{
        static const struct walk_ops ops = { unwind_directory, .visit = unwind_entry };
        return online_walk_with(o, &ops, NULL);
}
