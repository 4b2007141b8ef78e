#include "cli/migrate_report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "cli/message.h"
#include "cli/speed.h"
#include "util/text.h"

#define TRIAL_SECONDS 0.02

/* Where the disk cannot be tried, or there is too little to convert for that to be worth it. */
#define ASSUMED_BYTES_PER_SECOND 500e6

/* Content is read, written and read back. It is deciphered twice in the old form, and enciphered
 * and deciphered in the new. */
static double estimate_seconds(const struct settings *from, const struct settings *to,
                               const struct migration_plan *plan, struct disk_speed disk)
{
        static const uint8_t any_key[MASTER_KEY_SIZE];
        struct keyset *keys[] = { keyset_new(any_key, from), keyset_new(any_key, to) };
        double seconds_per_byte = disk.seconds_to_write + 2 * disk.seconds_to_read;
        for (size_t i = 0; i < LENGTH(keys); i++) {
                if (!keys[i])
                        continue;
                size_t size = keys[i]->settings.sector_size;
                struct speed_trial trial = { speed_run_wide, &keys[i]->content, size,
                                             .count = SPEED_BATCH_BYTES / size };
                speed_measure(&trial, 1, TRIAL_SECONDS);
                seconds_per_byte += 2 / (trial.mb_per_s * 1e6 * pool_cores());
                keyset_free(keys[i]);
        }
        return ((double)plan->bytes + BYTES_PER_ENTRY * (double)plan->entries) * seconds_per_byte;
}

static void print_time(const struct migrator *m, const struct migration_plan *plan,
                       unsigned rate_kib)
{
        char time[AMOUNT_TEXT_SIZE];
        struct disk_speed disk = { 1 / ASSUMED_BYTES_PER_SECOND, 1 / ASSUMED_BYTES_PER_SECOND };
        bool is_measured =
                probe_speed(m->rekey.store, MIN(plan->bytes, plan->space_free) / 8, &disk);
        double seconds =
                estimate_seconds(&m->session->volume.config.settings, &m->rekey.target, plan, disk);
        if (rate_kib)
                seconds = MAX(seconds, (double)plan->bytes / 1024 / rate_kib);
        printf("Time:          about %s%s\n", format_duration(time, MAX(seconds, 1)),
               is_measured ? "" : ", and more on a slow disk");
}

void print_plan(const struct migrator *m, const struct migration_plan *plan, unsigned rate_kib)
{
        const struct settings *from = &m->session->volume.config.settings, *to = &m->rekey.target;
        char settings[SETTINGS_TEXT_SIZE], amount[AMOUNT_TEXT_SIZE];

        printf("From:          %s\n", settings_describe(settings, from));
        printf("To:            %s%s\n", settings_describe(settings, to),
               m->new_key ? ", a new master key" : "");
        printf("To convert:    %s in %" PRIu64 " %s\n", format_bytes(amount, plan->bytes),
               plan->entries, plural(plan->entries, "entry", "entries"));
        printf("Space needed:  %s\n", format_bytes(amount, plan->space_needed));
        printf("Net growth:    %s\n",
               format_bytes(amount, plan->growth + plan->shared_bytes + plan->lower_bytes));
        printf("Space free:    %s\n",
               plan->space_free == UINT64_MAX ? "unknown" : format_bytes(amount, plan->space_free));
        print_time(m, plan, rate_kib);
        fflush(stdout);
}

int judge_space(const char *path, const struct migration_plan *plan)
{
        char needed[AMOUNT_TEXT_SIZE], amount[AMOUNT_TEXT_SIZE];

        if (plan->shared_files && plan->closed_directories)
                say("%s: %" PRIu64 " %s hard links in an unreadable directory or outside the "
                    "volume; if outside, the migration takes %s more space",
                    path, plan->shared_files, plural(plan->shared_files, "file has", "files have"),
                    format_bytes(amount, plan->shared_bytes));
        else if (plan->shared_files)
                say("%s: %" PRIu64
                    " %s hard links outside the volume, as in a snapshot; those links keep the old "
                    "ciphertext, so the migration takes %s more space",
                    path, plan->shared_files, plural(plan->shared_files, "file has", "files have"),
                    format_bytes(amount, plan->shared_bytes));
        if (plan->largest_whole)
                say("%s: this filesystem cannot free part of a file, so each is copied whole; the "
                    "largest takes %s of free space",
                    path, format_bytes(amount, plan->largest_whole));
        if (plan->extent_bytes)
                say("%s: this filesystem frees an extent only as a whole, which can take %s of "
                    "free space for a while",
                    path, format_bytes(amount, plan->extent_bytes));
        if (plan->lower_bytes)
                say("%s: files in an overlay's lower layer give no space back, so the migration "
                    "takes up to %s more",
                    path, format_bytes(amount, plan->lower_bytes));
        if (plan->closed_directories)
                say("%s: what lies in %" PRIu64 " unreadable %s is not counted, but is converted",
                    path, plan->closed_directories,
                    plural(plan->closed_directories, "directory", "directories"));
        if (plan->irregular)
                say("%s: %" PRIu64 " %s will stay under the old keys, until 'xoofs check --repair' "
                    "is run before or after",
                    path, plan->irregular,
                    plural(plan->irregular, "conflict copy or misnamed entry",
                           "conflict copies or misnamed entries"));
        if (plan->inodes_needed > plan->inodes_free)
                return fail(EXIT_FAILED,
                            "%s: not enough space: the migration needs %" PRIu64
                            " free inodes, and the filesystem has %" PRIu64,
                            path, plan->inodes_needed, plan->inodes_free);
        if (plan->space_needed <= plan->space_free)
                return 0;

        say("%s: not enough space: the migration needs %s, and %s is free", path,
            format_bytes(needed, plan->space_needed), format_bytes(amount, plan->space_free));
        hint("free %s and try again; nothing was changed",
             format_bytes(amount, plan->space_needed - plan->space_free));
        return EXIT_FAILED;
}

int report_success(const char *path, const struct settings *settings,
                   const struct migration_result *result, bool new_key, bool was_cancelled)
{
        char text[SETTINGS_TEXT_SIZE], amount[AMOUNT_TEXT_SIZE], time[AMOUNT_TEXT_SIZE];

        if (result->strays > STRAYS_NAMED)
                say("%s: %" PRIu64 " more stray files were left as they are", path,
                    result->strays - STRAYS_NAMED);
        if (was_cancelled)
                say("%s: the migration is cancelled; it has %s and its old keys again", path,
                    settings_describe(text, settings));
        else
                say("%s: migrated %" PRIu64 " %s, %s, in %s; it now has %s%s", path,
                    result->entries, plural(result->entries, "entry", "entries"),
                    format_bytes(amount, result->bytes), format_duration(time, result->seconds),
                    settings_describe(text, settings), new_key ? ", and a new master key" : "");
        if (result->is_short) {
                say("%s: %s, so the old keys are kept, and a mount shows whatever turns up under "
                    "them",
                    path,
                    result->missing ? "fewer entries were found at the end than at the start"
                                    : "its filesystem has listed only a part of a directory");
                if (result->missing)
                        say("%s: %" PRIu64 " %s missing", path, result->missing,
                            plural(result->missing, "entry is", "entries are"));
                hint("'xoofs check --repair %s' moves what has come back to the new keys; once "
                     "nothing is missing, add --drop-old-keys",
                     quoted_volume(path));
        }
        if (result->left_behind) {
                say("%s: %" PRIu64 " %s left under the old keys, and %s as well as before", path,
                    result->left_behind, plural(result->left_behind, "entry was", "entries were"),
                    plural(result->left_behind, "reads", "read"));
                hint("'xoofs check --repair %s' salvages what can be read", quoted_volume(path));
        }
        return result->is_short || result->left_behind ? EXIT_DAMAGE : EXIT_DONE;
}

int report_failure(const char *path, int err, bool unfinished)
{
        if (err == ERR_BAD_JOURNAL) {
                hint("put back the xoofs.* files that belong with this folder; 'xoofs mount -o ro' "
                     "can read the files that do not depend on them");
                return EXIT_DAMAGE;
        }
        if (err == ERR_STOPPED)
                say("%s: interrupted", path);
        if (!unfinished) {
                hint("nothing was changed");
                return err == ERR_BUSY ? EXIT_BUSY : EXIT_FAILED;
        }
        hint("nothing is lost; %s'xoofs migrate %s' goes on from here, and until then the volume "
             "mounts with -o ro",
             err == -ENOSPC || err == -EDQUOT ? "once there is more space, " : "",
             quoted_volume(path));
        if (err == -ENOSPC || err == -EDQUOT)
                hint("to delete something in it, run 'xoofs migrate --online %s' and mount it",
                     quoted_volume(path));
        return EXIT_FAILED;
}
