#!/usr/bin/env bats
# check --repair moves what a migration left behind to the present keys.

load helpers
load offline
load check

has_previous_keys() {
        grep -q '"previous"' "$VOL/xoofs.conf"
}

# Leaves a file with one damaged sector behind, under two names, and a conflict copy of a directory.
migrate_with_damage() {
        mkdir plain/dir
        random_file plain/bad.bin 30000
        ln plain/bad.bin plain/second-name
        echo inner >"plain/dir/$LONG"
        ln -s target plain/dir/link
        setfattr -n user.note -v kept plain/bad.bin plain/dir
        chmod 440 plain/bad.bin
        fill_volume --integrity
        local bad dir
        bad=$(backing bad.bin) dir=$(backing dir)
        chmod u+w "$bad"
        flip_byte "$bad" 8192
        chmod u-w "$bad"
        touch -r plain/bad.bin "$bad"
        cp -a "$dir" "$dir (conflicted copy)"
        run -4 offline migrate --yes --new-key --cipher adiantum --no-integrity "${CHEAP_KDF[@]}"
        has_previous_keys

        cp plain/bad.bin expected
        chmod u+w expected
        dd if=/dev/zero of=expected bs=1 seek=3840 count=4064 conv=notrunc status=none
}

is_salvaged() {
        cmp expected "out/bad (salvaged).bin" &&
                cmp expected "out/second-name (salvaged)" &&
                equal "$(stat -c '%a %y' "out/bad (salvaged).bin")" \
                        "$(stat -c '%a %y' plain/bad.bin)" &&
                equal "$(getfattr --only-values -n user.note out/bad* out/dir*)" keptkeptkept
}

@test "what a migration left behind is salvaged, and its keys are then dropped" {
        migrate_with_damage
        repair_fully
        contains "$found" "/bad.bin: a migration left it behind"
        contains "$found" "/bad.bin: 4064 bytes at offset 3840 are damaged"
        is_salvaged
        identical plain/dir "out/dir (conflict copy)"
        [[ "out/bad (salvaged).bin" -ef "out/second-name (salvaged)" ]]
        run ! has_previous_keys
}

@test "a left-behind entry does not displace a newer one of its name" {
        echo old >plain/file.txt
        random_file plain/bad 100
        fill_volume --integrity
        local file
        file=$(backing file.txt)
        flip_byte "$(backing bad)" 600
        cp -a "$file" saved
        run -4 offline migrate --yes --cipher adiantum
        echo new >plain/file.txt
        offline import --overwrite plain/file.txt
        cp -a saved "$file"
        repair_fully
        equal "$(cat out/file.txt "out/file (left behind).txt")" $'new\nold'
}

@test "a left-behind file that cannot be read at all is kept, and so are its keys" {
        random_file plain/file 5000
        fill_volume
        local file
        file=$(backing file)
        flip_byte "$file" 0
        cp "$file" before
        run -4 offline migrate --yes --cipher adiantum
        run -4 offline check --repair
        contains "$output" "damaged: /file: its header is damaged"
        has_previous_keys

        file=$(find "$VOL" -type f ! -name 'xoofs.*')
        cmp "$file" before
        flip_byte "$file" 0
        repair_fully
        cmp out/file plain/file
        run ! has_previous_keys
}

@test "a repair that is killed at any step, or finds the disk full, ends the same when run again" {
        migrate_with_damage
        mv "$VOL" damaged
        local fault step stops=0
        for fault in renameat,renameat2:signal=KILL unlinkat:signal=KILL fsync:signal=KILL \
                pwrite64:error=ENOSPC; do
                for ((step = 1; ; step++)); do
                        rm -rf "$VOL" out
                        cp -a damaged "$VOL"
                        run injecting "$fault:when=$step" check --repair
                        ((status != 0)) || break
                        stops=$((stops + 1))
                        run -0 offline check --repair
                        offline export out
                        is_salvaged
                        same_tree plain/dir "out/dir (conflict copy)"
                        equal "$(find out | wc -l)" 9
                done
        done
        ((stops > 20))
}

@test "a file that a repair does not salvage reads as it did before" {
        random_file plain/file 100000
        fill_volume
        file=$(backing file)
        mv "$file" "$file (conflicted copy)"
        run -4 offline migrate --new-key --yes

        run -4 offline check --repair --names-only
        offline cat 'file (conflict copy)' | cmp - plain/file
        for fault in pwrite64:error=ENOSPC ftruncate:signal=INT; do
                run -4 injecting "$fault" check --repair
                offline cat 'file (conflict copy)' | cmp - plain/file
        done
        offline check --repair
        run ! has_previous_keys
        offline cat 'file (conflict copy)' | cmp - plain/file
}
