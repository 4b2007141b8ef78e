#!/usr/bin/env bats
# What programs must not notice of an online migration: in their space, their times and their syncs.

load helpers
load migrate
load online
load stores
load power

# Has a migration begin, and come to rest in the first bytes that it copies.
migrate_and_linger() {
        migrate --online --no-wait --rate 1K --cipher adiantum
        eventually has_replica
}

has_replica() {
        is_split || [[ $(find "$VOL/xoofs.staging" -name '[0-9]*' -size +0) ]]
}

# linger_after KIB: lets a large file's conversion come that far.
linger_after() {
        migrate --online --no-wait --rate 4M --cipher adiantum
        eventually has_moved_kib "$1"
        migrate --online --no-wait --rate 1K
}

has_moved_kib() {
        is_not_migrating || { is_split && (($(du -k "$VOL/xoofs.part" | cut -f 1) >= $1)); }
}

has_free_kib() {
        (($(df --output=avail "$DISK" | tail -n 1) >= $1))
}

@test "a file that is renamed and then deleted gives its space back at once" {
        use_tmpfs 24m
        fresh_mount
        random_file "$MNT/one" 9M
        random_file "$MNT/two" 9M
        sync "$MNT"/*
        migrate_and_linger
        mkdir "$MNT/trash"
        mv "$MNT"/{one,two} "$MNT/trash"
        rm "$MNT"/trash/*
        PATIENCE=5 eventually has_free_kib 13000
}

@test "hard links that are deleted while they wait for their turn give their space back at once" {
        use_tmpfs 24m
        fresh_mount
        mkdir "$MNT"/dir
        random_file "$MNT/large" 9M
        for name in {1..40}; do
                random_file "$MNT/dir/$name" 200K
                ln "$MNT/dir/$name" "$MNT/$name"
        done
        sync "$MNT"/*
        migrate_and_linger
        rm -r "${MNT:?}"/{dir,{1..40}}
        PATIENCE=5 eventually has_free_kib 13000
}

@test "what programs make or rename does not make up for a file that has gone missing" {
        fresh_mount
        mkdir "$MNT"/{away,busy}
        echo text | tee "$MNT"/away/{1,2,3} >/dev/null
        random_file "$MNT/away/slow" 200K
        entry=$(backing_path "$MNT/away/1")
        migrate_and_linger
        mv "$entry" aside
        touch "$MNT"/busy/{1..20}
        mv "$MNT"/busy/{1..10} "$MNT"
        rm "$MNT"/busy/11
        run -4 migrate --online --rate 1G
        contains "$output" "1 entry is missing"
        unmount_volume
        jq -e '.previous | length > 0' "$VOL/xoofs.conf"
}

@test "a migration ends although a program appends to a file faster than the rate" {
        mkdir plain
        random_file plain/log 1M
        random_file piece 128K
        fresh_mount
        cp plain/log "$MNT"
        migrate --online --no-wait --rate 1M --cipher adiantum
        for ((pieces = 0; pieces < 500; pieces++)); do
                is_migrating || break
                cat piece piece | tee -a plain/log >>"$MNT/log"
                sleep 0.02
        done
        ((pieces < 500))
        ends_with_plain_tree
}

@test "overwriting or extending a half converted file takes the space only once" {
        use_tmpfs 24m
        mkdir plain
        random_file plain/large 14M
        fresh_mount
        cp plain/large "$MNT"
        migrate_and_linger
        random_file plain/large 20M
        dd if=plain/large of="$MNT/large" bs=1M conv=notrunc,fsync status=none
        fallocate -l 21M plain/large
        fallocate -l 21M "$MNT/large"
        has_free_kib 1000
        migrate --online --rate 1G
        ends_with_plain_tree
}

@test "changes before, across and beyond the copied part of a large file all arrive" {
        use_tmpfs 24m
        mkdir plain
        random_file plain/large 14M
        random_file patch 3000001
        fresh_mount
        cp plain/large "$MNT"
        migrate_and_linger
        for file in {plain,"$MNT"}/large; do
                dd if=patch of="$file" bs=1M seek=70001 oflag=seek_bytes conv=notrunc,fsync status=none
                fallocate --punch-hole -o 400000 -l 1000000 "$file"
                fallocate --punch-hole -o 9000000 -l 1000000 "$file"
        done
        linger_after 5000
        for file in {plain,"$MNT"}/large; do
                truncate -s 2000000 "$file"
                dd if=patch of="$file" bs=1M seek=13 conv=notrunc,fsync status=none
                fallocate -o 15000000 -l 2000000 "$file"
        done
        remount_volume
        cmp {plain,"$MNT"}/large
        migrate --online --rate 1G
        ends_with_plain_tree
}

@test "reserving all of a half converted file takes no space for what it has" {
        use_tmpfs 24m
        fresh_mount
        random_file "$MNT/large" 18M
        sync "$MNT/large"
        linger_after 9000
        fallocate -l 18M "$MNT/large"
        has_free_kib 1000
}

@test "the access time of a file stays while it is converted, unless a program sets it" {
        use_tmpfs 24m
        fresh_mount
        random_file "$MNT/large" 14M
        sync "$MNT/large"
        touch -a -d @1000000000 "$MNT/large"
        migrate_and_linger
        { echo more && sleep 0.05; } >>"$MNT/large" # a late close looks at the header
        migrate --online --no-wait --rate 2K
        remount_volume
        equal "$(stat -c %X "$MNT/large")" 1000000000
        touch -a -d @1100000000 "$MNT/large"
        migrate --online --rate 1G
        remount_volume
        equal "$(stat -c %X "$MNT/large")" 1100000000
}

@test "recovery does not take a program's chmod for an override that a crash has left" {
        use_tmpfs 24m
        fresh_mount
        random_file "$MNT/large" 14M
        sync "$MNT/large"
        local command
        for command in 'chmod 755' 'setfacl -m u::rwx'; do
                chmod 555 "$MNT"
                migrate_and_linger
                $command "$MNT"
                kill_daemon
                force_unmount "$MNT"
                mount_volume
                equal "$(stat -c %a "$MNT")" 755
                migrate --cancel
        done
}

# btrfs logs a synced file's name, but not the removal of another backing name.
@test "a synced file that has taken a name from under the other keys survives a power cut" {
        use_disk btrfs
        fresh_mount
        mkdir -p "$MNT"/{deleted,renamed,replaced/dir,rotated}
        head -c 1M /dev/zero | tee "$MNT"/{deleted,renamed,replaced/dir,rotated}/file >/dev/null
        remount_volume
        migrate_and_linger
        echo new >"$MNT/rotated/log"
        sync "$MNT/rotated/log"
        sync -f "$VOL"

        local step
        for step in 'rm deleted/file; save deleted/file' \
                'mv renamed/file renamed/file~; save renamed/file' \
                'mv replaced/dir replaced/dir~; mkdir replaced/dir; save replaced/dir/file' \
                'mv rotated/log rotated/log.1; mv rotated/file rotated/log; sync rotated/log'; do
                in_mount "save() { echo new >\$1; sync \$1; }; $step"
                cut_power
                mount_volume
                sync -f "$VOL"
        done
        equal "$(cat "$MNT"/{{deleted,renamed,replaced/dir}/file,rotated/log.1} | head -c 99 | xargs)" \
                'new new new new'
}

# restlessly COMMAND...: runs it as "run" does, while programs rename entries without pause.
restlessly() {
        run_program restless "$MNT" stop &
        local restless=$!
        eventually test -e "$MNT/ready"
        run "$@"
        touch stop
        wait $restless
}

@test "it ends although programs never stop renaming what it has yet to convert" {
        fresh_mount
        restlessly migrate --online --cipher adiantum
        equal "$status: $output" "0: $output"
        unmount_volume
        migration_is_over
}

@test "a damaged file is named although it keeps moving out of the walk's way" {
        fresh_mount --integrity
        local file
        for file in "$MNT"/{0..7}/"$(printf 'a%.0s' {1..200})"; do
                mkdir "${file%/*}"
                random_file "$file" 1000
                backing_path "$file" >>backing-paths
        done
        unmount_volume
        while read -r file; do flip_byte "$file" 700; done <backing-paths
        mount_volume
        mkdir "$MNT"/ballast-{1..200}
        restlessly migrate --online --cipher adiantum
        contains "$output" "8 entries were left under the old keys"
        equal "$status" 4
}

@test "the plan tells hard links in a snapshot from those that programs are changing" {
        fresh_mount
        mkdir "$MNT"/{one,other}
        touch "$MNT"/one/{1..200} "$MNT/shared"
        ln "$(backing_path "$MNT/shared")" snapshot
        in_mount "until [ -e '$PWD/stop' ]; do ln one/* other; rm other/*; done" 3>&- &
        local linker=$! round said=
        for round in {1..10}; do
                said+=$(migrate --online --dry-run --cipher adiantum 2>&1 | grep -o '[0-9]* files* ha.* hard')/
        done
        touch stop
        wait $linker
        equal "$said" "$(printf '1 file has hard/%.0s' {1..10})"
}

@test "what programs make in a directory that stays behind is no shortfall" {
        fresh_mount
        mkdir "$MNT/dir"
        random_file "$MNT/slow" 200K
        entry=$(backing_path "$MNT/dir")
        unmount_volume
        mv "$entry" "$entry (conflicted copy)"
        mount_volume
        migrate_and_linger
        (cd "$MNT"/dir* && mkdir inner && touch inner/{1..5})
        run -4 migrate --online --rate 1G
        contains "$output" "1 entry was left"
        [[ $output != *missing* ]]
}

@test "a new file replaces a conflict copy, however long its backing name is" {
        fresh_mount
        echo old >"$MNT/file"
        random_file "$MNT/slow" 200K
        entry=$(backing_path "$MNT/file")
        name=${entry##*/}
        unmount_volume
        cp "$entry" "$entry (conflicted copy $(printf "%0$((235 - ${#name}))d" 1))"
        mount_volume
        migrate_and_linger
        echo new >"$MNT/new"
        mv "$MNT/new" "$MNT"/file?*
        migrate --online --rate 1G
        equal "$(cat "$MNT/file" "$MNT"/file?* | xargs)" 'old new'
        unmount_volume
        migration_is_over
}

# A killed daemon's rename may not be on the disk yet, and a power cut would then leave neither file.
@test "recovery syncs before it removes the victim of a rename" {
        require_root "to trace a process that forbids it"
        fresh_mount
        random_file "$MNT/file" 200K
        entry=$(backing_path "$MNT/file")
        ln "$entry" victim
        migrate_and_linger
        echo new >"$MNT/new"
        mv "$MNT"/{new,file}
        kill_daemon
        force_unmount "$MNT"
        mv victim "$entry.replaced"
        ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=syncfs,unlinkat \
                "$XOOFS" migrate --password-file "$PASSWORD" "$VOL"
        equal "$(grep -Eo 'syncfs|\.replaced' calls | uniq | head -n 2 | xargs)" 'syncfs .replaced'
        migration_is_over
}
