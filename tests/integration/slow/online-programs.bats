#!/usr/bin/env bats
# Real programs at work through online migrations back to back, also under the sanitizers.

load ../helpers
load ../migrate
load ../online
load ../../../tools/lib/crates.sh

setup_file() {
        need_crate fsx
}

# while_migrating COMMAND...: at least one whole round of migrations overlaps the command's runs.
while_migrating() {
        local migrations
        (migrate_back_to_back $((${XOOFS_TEST_ROUNDS:-1} * 4)) 2>migrations.log) &
        migrations=$!
        "$@"
        while kill -0 $migrations 2>/dev/null; do
                "$@"
        done
        wait $migrations || fail "$(<migrations.log)"
}

ends_whole() {
        unmount_volume
        migration_is_over
}

run_fsx() {
        rm -f "$MNT/file"
        "$(crate_program fsx)" -f "$TOP/tests/data/fsx.toml" -N 1500 -S $((seed += 1)) \
                -P "$SCRATCH" "$MNT/file"
}

use_git() {
        local git=(git -C "$MNT/clone" -c user.name=Test -c user.email=test@example.org)
        echo $((commits += 1)) | tee -a "$MNT"/clone/*.c >/dev/null
        "${git[@]}" commit -qam "$commits"
        "${git[@]}" checkout -q HEAD~1
        "${git[@]}" checkout -q -
        "${git[@]}" gc -q --prune=now
        "${git[@]}" fsck --full --strict
        prints_nothing "${git[@]}" status --porcelain
}

add_rows() {
        local mode
        for mode in WAL DELETE; do
                {
                        echo "PRAGMA journal_mode = $mode; CREATE TABLE IF NOT EXISTS t (body);"
                        printf 'INSERT INTO t VALUES (randomblob(3000));%.0s\n' {1..30}
                        # Growing databases would make each migration longer than the last.
                        echo "DELETE FROM t WHERE rowid <= $rows - 300;"
                } | sqlite3 -bail "$MNT/$mode.db" >/dev/null
                equal "$(sqlite3 "$MNT/$mode.db" 'PRAGMA integrity_check; SELECT max(rowid), count(*) FROM t')" \
                        "ok"$'\n'"$((rows + 30))|$((rows < 300 ? rows + 30 : 330))"
        done
        rows=$((rows + 30))
}

use_all_programs() {
        local seed=0 commits=0 rows=0
        fresh_mount
        git init -q "$MNT/clone"
        cp "$TOP"/src/store/*.c "$MNT/clone"
        git -C "$MNT/clone" add .
        git -C "$MNT/clone" -c user.name=Test -c user.email=test@example.org commit -qm first
        while_migrating run_fsx
        while_migrating use_git
        while_migrating add_rows
        ends_whole
}

# Files are split, and migrations cancelled, as the disk is small.
work_at_random() {
        use_tmpfs 19m
        LARGE=6000000 mount_mixed_tree
        there_and_back() {
                migrate --online --no-wait --rate 1M --cipher adiantum-20 &&
                        PATIENCE=200 eventually has_migrated 3000000 && migrate --cancel &&
                        migrate_back_to_back "${XOOFS_TEST_ROUNDS:-2}"
        }
        churn_through "$1" there_and_back
        ends_with_plain_tree
}

@test "fsx, git and SQLite work through migrations" {
        use_all_programs
}

@test "fsx, git and SQLite cause no data race with a migration" {
        use_build tsan
        use_all_programs
}

@test "random work causes no data race with a migration or its cancel" {
        use_build tsan
        work_at_random 4
}

@test "random work causes no memory error or leak in a migration or its cancel" {
        use_build asan
        work_at_random 5
}
