#include "tree/check/check.h"

#include "store/repair.h"
#include "volume/conflict_slots.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool salvages(const struct walk_entry *entry)
{
        return check_of(entry->dir)->repair && !check_of(entry->dir)->names_only &&
               keyring_has_previous(ring_of(entry));
}

/* A check of one entry leaves its directory alone, but needs the classifier's verdict on it. */
static bool narrow_to_entry(struct walk_dir *dir, const struct location *start)
{
        char *entry = inode_path(start->entry, dir->inode, PATH_BACKING, "", NULL);
        size_t kept = 0;
        if (entry && walk_list_anew(dir) == 0)
                FOR_EACH_ITEM(item, dir->listing)
                        if (strcmp(item->entry, entry) == 0)
                                dir->listing->items[kept++] = *item;
        dir->listing->count = kept;
        free(entry);
        return kept;
}

static bool enter(struct walk_dir *dir)
{
        struct check *check = check_of(dir);
        check->directories++;
        if (check->start->entry)
                return narrow_to_entry(dir, check->start);

        if (check->had_previous && !check->drops_old_keys && walk_doubts_emptiness(dir))
                check->needs_previous = true;
        check_late_keys(dir);
        check_names(dir);
        if (salvages(DIR_ITSELF(dir)))
                salvage_xattrs(DIR_ITSELF(dir));
        if (!check->names_only)
                verify_xattrs(DIR_ITSELF(dir));
        return true;
}

static void leave(struct walk_dir *dir)
{
        if (!dir->marked)
                return;
        if (keyring_has_previous(ring_of(DIR_ITSELF(dir))))
                salvage_put_back(dir);
        inode_set_times(dir->inode, (struct timespec[]){ dir->st.st_atim, dir->st.st_mtim });
        int err = inode_sync(dir->inode);
        if (err)
                walk_fail(DIR_ITSELF(dir), "write the repairs to the disk", err);
}

static void report_outsider(const struct walk_entry *entry)
{
        const struct raw_dirent *item = entry->item;
        char *path = walk_path(entry, PATH_BACKING);
        const char *backing = path ? path : item->entry;

        /* Old versions in a sync tool's archive need the keys that they are under. */
        bool may_be_old =
                keyring_has_previous(ring_of(entry)) &&
                (item->class == ENTRY_ARCHIVE || keyring_is_previous(ring_of(entry), item->keys));
        if (item->class == ENTRY_FOREIGN)
                walk_report(DIR_ITSELF(entry->dir), FINDING_DAMAGE,
                            "neither the name nor the content of the backing entry %s deciphers; "
                            "if it belongs to another volume, move it there; if it is from before "
                            "'migrate --new-key', give the old key with --old-recovery-key-file",
                            backing);
        else if (item->is_plaintext)
                walk_report(DIR_ITSELF(entry->dir), FINDING_NOTE,
                            "the stray backing entry %s is not encrypted, and no part of the "
                            "volume; move it into the mount",
                            backing);
        else if (may_be_old)
                walk_report(DIR_ITSELF(entry->dir), FINDING_NOTE,
                            "the stray backing entry %s may hold data under earlier keys", backing);
        else
                walk_report(DIR_ITSELF(entry->dir), FINDING_NOTE,
                            "the stray backing entry %s is no part of the volume", backing);
        if (may_be_old || item->class == ENTRY_FOREIGN)
                check_of(entry->dir)->needs_previous = true;
        free(path);
}

static bool visit(struct walk_entry *entry)
{
        enum entry_class class = entry->item->class;
        if (class == ENTRY_STRAY || class == ENTRY_ARCHIVE || class == ENTRY_FOREIGN)
                report_outsider(entry);
        if (class == ENTRY_UNREADABLE)
                walk_report(entry, FINDING_FAILURE,
                            "cannot read it, or the .name file that holds its long name");
        if (class > ENTRY_NAMELESS || S_ISDIR(entry->st.st_mode))
                return class <= ENTRY_NAMELESS;

        check_of(entry->dir)->entries++;
        if (check_of(entry->dir)->names_only)
                return false;
        if (class == ENTRY_LISTED && salvages(entry) &&
            entry->item->keys == ring_of(entry)->present) {
                salvage_content(entry);
                if (S_ISREG(entry->st.st_mode))
                        salvage_xattrs(entry);
        }
        if (S_ISREG(entry->st.st_mode))
                walk_submit(entry, verify_file);
        else if (S_ISLNK(entry->st.st_mode))
                verify_symlink(entry);
        return false;
}

static void report_copies(struct reporter *reporter, enum copy_state before,
                          const struct volume *volume)
{
        enum copy_state state = volume->copies != COPIES_EQUAL ? volume->copies : before;
        const struct config_place *place = &volume->place;
        const char *bad = state == COPIES_MAIN_LOST ? place->name : place->backup;
        const char *good = state == COPIES_MAIN_LOST ? place->backup : place->name;
        bool is_repaired = volume->copies == COPIES_EQUAL, differs = state == COPIES_BACKUP_DIFFERS;
        char text[3 * NAME_MAX];
        if (state == COPIES_EQUAL)
                return;

        if (is_repaired)
                (void)snprintf(text, sizeof(text),
                               differs ? "made %s equal to %s" : "restored %s from %s", bad, good);
        else if (differs)
                (void)snprintf(text, sizeof(text), "%s differs from %s", bad, good);
        else
                (void)snprintf(text, sizeof(text), "%s is missing or damaged", bad);
        reporter_say(reporter, is_repaired ? FINDING_REPAIRED : FINDING_REPAIRABLE, "/", text);
}

static void report_conflict_slots(struct reporter *reporter, const struct volume *volume)
{
        struct conflict_slots found;
        conflict_slots_find(&found, volume);
        for (const struct conflict_slot *item = found.items; item < found.items + found.count;
             item++) {
                char text[4 * NAME_MAX];
                (void)snprintf(text, sizeof(text),
                               "key slot '%s' is only in the conflict copy %s; --repair "
                               "--adopt-slot '%s' takes it over",
                               item->slot.label, item->file, item->slot.label);
                reporter_say(reporter, FINDING_NOTE, "/", text);
        }
}

static bool is_whole(const struct check *check)
{
        return check->start->dir == check->session->store.root && !check->start->entry;
}

void check_run(struct check *check, struct session *session, enum copy_state copies)
{
        static const struct walk_ops ops = { .enter = enter, .visit = visit, .leave = leave };
        struct reporter *reporter = check->walk.reporter;
        check->walk.ops = &ops;
        check->session = session;
        check->had_previous = session->volume.config.previous_count > 0;
        check->salvaged = check->sound = (struct links){ .lock = PTHREAD_MUTEX_INITIALIZER };

        report_copies(reporter, copies, &session->volume);
        if (is_whole(check))
                report_conflict_slots(reporter, &session->volume);
        check->readers = check->names_only || pool_cores() == 1 ? NULL : pool_new(pool_cores());
        walk_run(&check->walk, check->start);
        pool_free(check->readers);
        hash_clear(&check->salvaged.map, free);
        hash_clear(&check->sound.map, free);

        /* What was not seen, or not repaired, may be under any keys. */
        if (reporter->stop || reporter->findings[FINDING_FAILURE] ||
            reporter->findings[FINDING_REPAIRABLE])
                check->needs_previous = true;
}

int check_settle_previous_keys(const struct check *check, struct session *session)
{
        struct volume *volume = &session->volume;
        const char *outcome = "dropped the keys from before a migration, which nothing needs";
        if (!(check->repair ? volume->config.previous_count : check->had_previous))
                return 0;

        if (!is_whole(check) || check->names_only || volume->is_beside_mount) {
                outcome = "the keys from before a migration are kept; only a full repair of the "
                          "unmounted volume can drop them";
        } else if (check->needs_previous) {
                outcome = "the keys from before a migration are kept, as entries named above may "
                          "need them";
        } else if (check->walk.has_missed) {
                outcome = "the keys from before a migration are kept, as entries came and went "
                          "during the check; run it again";
        } else if (config_has_pinned_keys(&volume->config) && !check->drops_old_keys) {
                outcome = "the keys from before a migration are kept, as it may have missed "
                          "entries; once those are back or given up, --repair --drop-old-keys "
                          "drops them";
        } else if (!check->repair) {
                outcome = "nothing needs the keys from before a migration; --repair drops them";
        } else {
                /* An earlier repair may have been killed before its changes were durable. */
                int err = store_sync(&session->store);
                if (err)
                        return error_set(&volume->error, err, "%s", error_text(err));
                if ((err = volume_drop_previous(volume)))
                        return err;
        }
        reporter_say(check->walk.reporter, FINDING_NOTE, "/", outcome);
        return 0;
}
