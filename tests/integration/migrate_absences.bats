#!/usr/bin/env bats
# No key is given up because entries were not seen.

load helpers
load offline
load migrate
load stores

NEW_KEY=(--new-key --yes)

import_many_files() {
        make_many_files
        make_volume
        offline import plain
}

keeps_old_keys() {
        jq -e '.previous | length > 0' "$VOL/xoofs.conf"
}

# The migration ends, but keeps the old keys and says so.
ends_with_a_shortfall() {
        run -4 migrate
        contains "$output" keys
        run ! is_migrating
        keeps_old_keys
}

# Whatever was left undone can still be done, and then every file is there.
nothing_is_lost() {
        ! is_migrating || run migrate
        offline check --repair --drop-old-keys
        offline export out
        for file in plain/*/*; do
                cmp "$file" "out/${file#*/}" || return
        done
}

# is_missed FIND-TEST...: takes one such entry of the root away for the length of the resumed run.
is_missed() {
        entry=$(find "$VOL" -mindepth 1 -maxdepth 1 ! -name 'xoofs.*' "$@" -print -quit | grep .)
        mv "$entry" aside
        ends_with_a_shortfall
        run -0 offline check --repair
        contains "$output" --drop-old-keys
        mv aside "$entry"
        nothing_is_lost
        run ! keeps_old_keys
}

@test "a directory that is away when a migration resumes at its start keeps the old keys" {
        import_many_files
        kill_migration_at_start "${NEW_KEY[@]}"
        is_missed -type d
}

@test "a directory that is away when a migration resumes halfway keeps the old keys" {
        import_many_files
        kill_migration_halfway "${NEW_KEY[@]}"
        is_missed -type d
}

@test "a single file that is away when a migration resumes keeps the old keys" {
        import_many_files
        mkdir more
        random_file more/single 100000
        offline import more
        kill_migration_at_start "${NEW_KEY[@]}"
        is_missed -size +90k -type f
        cmp more/single out/single
}

@test "a conflict copy that is away when a migration resumes keeps the old keys" {
        import_many_files
        echo text >single
        offline import single
        file=$VOL/$(offline path single)
        cp "$file" "$file (conflicted copy)"
        kill_migration_at_start "${NEW_KEY[@]}"
        is_missed -name '*conflicted*'
        cmp single 'out/single (conflict copy)'
}

@test "what is still away keeps its keys through repairs, new passwords and further migrations" {
        import_many_files
        kill_migration_halfway "${NEW_KEY[@]}"
        mkdir aside
        mv -- "$VOL"/*/ aside
        ends_with_a_shortfall
        offline passwd "${CHEAP_KDF[@]}" --new-password-file "$PASSWORD"
        migrate "${NEW_KEY[@]}"
        migrate --online "${NEW_KEY[@]}"
        migrate
        offline check --repair
        contains "$(xoofs info "$VOL")" 'may be missing'
        mv -- aside/* "$VOL"
        nothing_is_lost
}

@test "old keys are dropped on request only by a whole repair, and only if nothing in sight needs them" {
        import_many_files
        flip_byte "$(find "$VOL" -mindepth 2 -type f -size +1 -print -quit)" 0
        run -4 migrate "${NEW_KEY[@]}"
        run -2 offline check --drop-old-keys
        run -2 offline check --repair --drop-old-keys --names-only
        run -2 offline check --repair --drop-old-keys a
        run -4 offline check --repair --drop-old-keys
        keeps_old_keys
}

@test "directories that list as empty when a migration resumes keep the old keys" {
        use_quirky_store
        import_many_files
        kill_migration_halfway "${NEW_KEY[@]}"
        set_quirks empty-subfolders
        ends_with_a_shortfall
        set_quirks
        nothing_is_lost
}

@test "a store that lists nothing when a migration resumes costs no key" {
        use_quirky_store
        import_many_files
        kill_migration_at_start "${NEW_KEY[@]}"
        set_quirks empty-listings
        run -4 migrate
        is_migrating || keeps_old_keys
        set_quirks
        nothing_is_lost
}

@test "a store that lists nothing from the start costs no key" {
        use_quirky_store
        import_many_files
        set_quirks empty-listings
        run ! migrate "${NEW_KEY[@]}"
        set_quirks
        nothing_is_lost
}

@test "a repair that is shown empty listings keeps the keys of an earlier migration" {
        use_quirky_store
        import_many_files
        file=$(find "$VOL" -mindepth 2 -type f ! -name xoofs.dir -print -quit)
        cp "$file" "$file (conflicted copy)"
        run -4 migrate "${NEW_KEY[@]}"
        keeps_old_keys
        set_quirks empty-listings
        run offline check --repair
        keeps_old_keys
}

@test "on sshfs, a migration that resumes at its start converts everything" {
        use_sshfs dir_cache=no
        import_many_files
        kill_migration_at_start "${NEW_KEY[@]}"
        migrate
        migration_is_over
        offline export out
        same_tree plain out
}

@test "directories that list as empty and have lost their id files keep the old keys" {
        use_quirky_store
        import_many_files
        rm "$VOL"/*/xoofs.dir
        set_quirks empty-subfolders
        run -0 migrate "${NEW_KEY[@]}"
        contains "$output" '/a: it lists as empty'
        offline check --repair
        keeps_old_keys
        set_quirks
        nothing_is_lost
}

@test "a repair keeps the keys of what was left behind in a directory that lists as empty" {
        use_quirky_store
        import_many_files
        file=$VOL/$(offline path a/1)
        cp "$file" "$file (conflicted copy)"
        run -4 migrate "${NEW_KEY[@]}"
        rm "$VOL"/*/xoofs.dir
        set_quirks empty-subfolders
        offline check --repair
        set_quirks
        nothing_is_lost
        cmp plain/a/1 'out/a/1 (conflict copy)'
}

# is_never_passed_over QUIRK COMPLAINT: the quirk hides a/large from every walk.
is_never_passed_over() {
        make_many_files 2
        random_file plain/a/large 100000
        use_quirky_store
        make_volume
        offline import plain
        cp -r plain "$DISK/plain"
        set_quirks "$1"
        fails_with "$2" offline export partial
        fails_with "$2" offline import --overwrite "$DISK/plain"
        fails_with "$2" offline check
        fails_with "$2" migrate "${NEW_KEY[@]}"
        fails_with "$2" migrate --online "${NEW_KEY[@]}"
        set_quirks
        nothing_is_lost
}

@test "a directory whose reading gives ESTALE does not pass for one that was removed" {
        is_never_passed_over stale-subfolders 'Stale file handle'
}

@test "a file that stays listed but cannot be looked up does not pass for one that was removed" {
        is_never_passed_over lost-entries 'large: cannot look at it'
}

@test "a repair keeps the old keys of a file that is not listed under the name that it has just got" {
        use_quirky_store
        import_many_files
        file=$VOL/$(offline path a/1)
        cp "$file" "$file (conflicted copy)"
        run -4 migrate "${NEW_KEY[@]}"
        set_quirks late-names
        run offline check --repair
        keeps_old_keys
        set_quirks
        nothing_is_lost
        cmp plain/a/1 'out/a/1 (conflict copy)'
}

@test "on sshfs, a repair salvages a symlink" {
        use_sshfs
        mkdir plain
        ln -s target plain/link
        make_volume
        offline import plain
        link=$VOL/$(offline path link)
        ln -s "$(readlink "$link")" "$link (conflicted copy)"
        run -4 migrate "${NEW_KEY[@]}"
        offline check --repair
        offline export out
        equal "$(readlink 'out/link (conflict copy)')" target
}

@test "a repair keeps the old keys if an entry vanishes from a directory that is changing" {
        use_quirky_store
        mkdir -p plain/a
        random_file plain/a/large 100000
        make_volume
        offline import plain
        flip_byte "$VOL/$(offline path a/large)" 0
        run -4 migrate "${NEW_KEY[@]}"
        run -4 offline check --repair
        set_quirks lost-entries
        { while [[ -e $SCRATCH/quirks/lost-entries ]]; do touch "$VOL"/*/; done; } 3>&- &
        run offline check --repair
        set_quirks
        wait $!
        keeps_old_keys
}

@test "a file without its name that is away when a migration resumes keeps the old keys" {
        import_many_files
        echo text >single
        offline import single
        mv "$VOL/$(offline path single)" "$VOL/mangled"
        kill_migration_at_start "${NEW_KEY[@]}"
        is_missed -name mangled
        cmp single out/recovered-*
}

@test "a file without its long name is not missed by a cancel" {
        import_many_files
        echo text >"$(printf %0200d 1)"
        offline import 0*1
        rm "$VOL"/*.name
        kill_migration_halfway "${NEW_KEY[@]}"
        run migrate --cancel
        run ! is_migrating
        [[ $(xoofs info "$VOL") != *'may be missing'* ]]
}

@test "a file that has lost its name and cannot be read keeps the old keys" {
        use_ordinary_user
        echo text >single
        make_volume
        offline import single
        mv "$VOL/$(offline path single)" "$VOL/mangled"
        chmod 0 "$VOL/mangled"
        run migrate "${NEW_KEY[@]}"
        run ! is_migrating
        chmod 600 "$VOL/mangled"
        offline check --repair
        offline export out
        cmp single out/recovered-*
}

@test "the keys of what is away outlast a cancelled migration back to them" {
        import_many_files
        cipher=$(setting cipher)
        kill_migration_at_start --cipher adiantum
        mv "$VOL/$(offline path a)" aside
        ends_with_a_shortfall
        kill_migration_at_start --cipher "$cipher"
        migrate --cancel
        keeps_old_keys
}

# Kills a migration while a/large has a copy that lacks its data.
leave_unfinished_copy() {
        require_root "to trace a process that forbids it"
        mkdir -p plain/a
        random_file plain/a/large 100000
        make_volume
        offline import plain
        directory=$VOL/$(offline path a)
        find "$directory" -type f >originals
        local count=0 copy=
        kill_migration_at_start "${NEW_KEY[@]}"
        until [[ $copy ]]; do
                run -137 migrate_until syncfs $((++count)) signal=KILL
                copy=$(find "$directory" -type f -size +90k | grep -vxFf originals || :)
        done
        dd if=/dev/zero of="$copy" bs=4096 seek=2 count=16 conv=notrunc status=none
}

@test "an unfinished copy that was away during a cancel does not replace its original" {
        leave_unfinished_copy
        mv "$directory" aside
        local count=0
        until [[ $(jq -r .migration.cancel "$VOL/xoofs.conf") == reversed ]]; do
                run -137 migrate_until fsync $((++count)) signal=KILL --cancel
        done
        mv aside "$directory"
        run migrate
        nothing_is_lost
}

@test "a cancel is not made online while entries are away" {
        leave_unfinished_copy
        mv "$directory" aside
        fails_with 'entries are missing' migrate --cancel --online
        mv aside "$directory"
        migrate --cancel --online
        nothing_is_lost
}

@test "a cancel does not turn round on listings that lack entries" {
        use_quirky_store
        leave_unfinished_copy
        set_quirks empty-subfolders
        fails_with 'only a part' migrate --cancel
        set_quirks
        migrate
        nothing_is_lost
}
