#!/usr/bin/env bats
# Adding, changing and removing keys.

load helpers
load keys

setup() {
        make_scratch
        make_volume
        echo 'battery staple' >new
}

change_password() {
        "$@" "$XOOFS" passwd --password-file "$PASSWORD" --new-password-file new "$VOL"
}

@test "after passwd the old password is in neither copy, and a line warns of older copies" {
        old_key=$(jq -r '.slots[0].key' "$VOL/xoofs.conf")
        run -0 change_password
        grep -q "old copies.*migrate --new-key" <<<"$output"
        opens --password-file new
        run -3 opens --password-file "$PASSWORD"
        run -1 grep -r "$old_key" "$VOL"
        cmp "$VOL/xoofs.conf" "$VOL/xoofs.conf.bak"
}

@test "passwd changes only the slot that opened, and keeps its cost unless told otherwise" {
        add_password board --kdf-memory 2 --kdf-passes 5
        cost() { xoofs info --json "$VOL" | jq -c '.slots[1] | [.label, .memory_kib, .passes]'; }
        PASSWORD=board change_password
        equal "$(cost)" '["board",2048,5]'
        opens --password-file "$PASSWORD"
        xoofs passwd --password-file new --new-key-file board --kdf-memory 3 --kdf-passes 2 "$VOL"
        equal "$(cost)" '["board",3072,2]'
}

@test "passwd says so if the old password also opens another slot" {
        xoofs key add --kdf-memory 2 --kdf-passes 1 --label twin --password-file "$PASSWORD" \
                --new-password-file "$PASSWORD" "$VOL"
        run -0 change_password
        contains "$output" "also opens key slot 'twin'"
        run -0 change_password
        [[ $output != *'also opens'* ]]
        run -3 opens --password-file "$PASSWORD"
}

@test "after a recovery key passwd adds a slot" {
        save_recovery_key
        xoofs passwd "${CHEAP_KDF[@]}" --recovery-key-file recovery --new-password-file new "$VOL"
        equal "$(labels)" default,recovered
        opens --password-file new
}

@test "any of several slots opens the volume, and key list says which" {
        add_password 'Ann B.'
        random_file key 64
        xoofs key add "${CHEAP_KDF[@]}" --password-file 'Ann B.' --new-key-file key "$VOL"
        equal "$(labels)" 'default,Ann B.,key-file'
        equal "$(xoofs key list "$VOL" | wc -l)" 3
        xoofs key list --key-file key "$VOL" | grep opened | grep ^key-file
}

@test "a removed slot opens nothing, and the last one cannot be removed" {
        add_password second
        run -0 xoofs key remove --label default --password-file second "$VOL"
        contains "$output" 'migrate --new-key'
        run -3 opens --password-file "$PASSWORD"
        run -1 xoofs key remove --label second --password-file second "$VOL"
        contains "$output" 'last key slot'
        opens --password-file second
}

@test "a bad label or a wrong secret changes nothing" {
        add_password second
        before=$(volume_state)
        run -1 add_password second
        contains "$output" 'already exists'
        run -2 add_password 'a:b'
        run -2 add_password "$(printf %065d 0)"
        run -1 xoofs key remove --label third --password-file "$PASSWORD" "$VOL"
        contains "$output" "no key slot 'third'"
        run -3 xoofs key remove --label second --password-file new "$VOL"
        run -2 xoofs key remove --password-file "$PASSWORD" "$VOL"
        equal "$(volume_state)" "$before"
}

@test "31 keys added at once are all kept, and a 33rd slot is refused" {
        for i in {2..32}; do
                add_password "slot$i" 2>/dev/null &
                adders+=($!)
        done
        for adder in "${adders[@]}"; do wait "$adder"; done
        equal "$(xoofs key list "$VOL" | wc -l)" 32
        fails_with 'all 32 key slots' add_password slot33
        opens --password-file slot17
}

@test "a password that was changed while passwd waited is not overwritten" {
        mkfifo slow
        xoofs passwd --password-file "$PASSWORD" --new-password-file slow "$VOL" 3>&- &
        exec 5>slow
        change_password
        echo late >&5
        wait $! || late_status=$?
        equal "${late_status:-0}" 5
        opens --password-file new
}

@test "a kill before any system call of a change leaves the old password or the new" {
        require_root "to trace a process that forbids it"
        touch -d yesterday "$VOL"/*
        cp -a "$VOL" pristine
        calls=openat,unlinkat,pwrite64,fsync,fchownat,fchmod,utimensat,renameat,renameat2
        change_password strace -o trace -e trace=$calls
        # Only the calls from the first step of the replacement on can matter.
        mapfile -t points < <(awk -F'(' '/\(/ { count[$1]++ } /xoofs.conf.new/ { begun = 1 }
                begun && /\(/ { print $1 ":when=" count[$1] }' trace)
        ((${#points[@]} >= 14))

        for point in "${points[@]}"; do
                rm -r "$VOL" && cp -a pristine "$VOL"
                run -137 change_password strace -o /dev/null -e "inject=$point:signal=KILL"
                if opens --password-file new 2>/dev/null; then
                        outcomes+=n
                        cmp "$VOL/xoofs.conf" "$VOL/xoofs.conf.bak"
                else
                        outcomes+=o
                        change_password 2>/dev/null
                        equal "$(ls "$VOL")" "$(ls pristine)"
                fi
        done
        [[ $outcomes =~ ^o+n+$ ]]
}

@test "each copy is synced before its rename, and the folder after, the backup first" {
        require_root "to trace a process that forbids it"
        change_password strace -o trace -e trace=fsync,renameat,renameat2 -y
        equal "$(sed -nE 's/^fsync.*\/([^/]*)>.*/sync \1/p; s/^rename.*"(.*)".*/rename \1/p' trace |
                paste -sd,)" "$(printf 'sync xoofs.conf.new,rename %s,sync vol\n' xoofs.conf{.bak,} |
                paste -sd,)"
}

@test "a failed write or sync fails the change and leaves the old password" {
        for fault in pwrite64:error=ENOSPC:when=1 fsync:error=EIO:when={1,2,3}; do
                run -1 change_password strace -o /dev/null -e "inject=$fault"
                contains "$output" 'cannot write xoofs.conf'
                opens --password-file "$PASSWORD"
                [[ ! -e $VOL/xoofs.conf.new ]]
        done
}

@test "a change by root keeps the files' owner and mode, and the folder's time and mode" {
        require_root "to change another user's volume"
        chown -R nobody:nogroup "$VOL"
        chmod 640 "$VOL"/xoofs.conf*
        chmod 555 "$VOL"
        touch -d '2001-02-03 04:05:06.789' "$VOL"
        look() { stat -c '%U:%G %a' "$VOL"/xoofs.conf*; stat -c '%a %y' "$VOL"; }
        before=$(look)
        change_password
        equal "$(look)" "$before"
}

@test "an ordinary user changes the password of a volume whose root is not writable" {
        use_ordinary_user
        chmod 555 "$VOL"
        change_password as_user
        opens --password-file new
        equal "$(stat -c %a "$VOL")" 555
}

@test "rsync picks up a change made within the same second" {
        rsync -a "$VOL/" backup
        change_password
        rsync -a "$VOL/" backup
        VOL=backup opens --password-file new
}

@test "keys change beside a mount, which goes on keeping other writers out" {
        mount_volume
        change_password
        echo data >"$MNT/file"
        mkdir other
        run -5 xoofs mount --password-file new "$VOL" other
        run -5 xoofs migrate --password-file new --integrity "$VOL"
        unmount_volume
}

@test "during a migration key changes and writable mounts are refused, with how to finish it" {
        add_password second
        xoofs import --password-file "$PASSWORD" "$VOL" "$TOP/LICENSE"
        interrupt_migration --cipher adiantum
        before=$(volume_state)
        for command in passwd 'key add' 'key remove --label second'; do
                # shellcheck disable=SC2086 # The command is several words.
                run -1 xoofs $command --password-file "$PASSWORD" "$VOL"
                contains "$output" "xoofs migrate $VOL"
        done
        equal "$(volume_state)" "$before"
        contains "$(xoofs info "$VOL")" 'unfinished, to adiantum'
        xoofs info --json "$VOL" | jq -e '.migration | .cipher == "adiantum" and .running == false and
                .entries_total >= 1'
        run -1 xoofs mount --password-file "$PASSWORD" "$VOL" "$MNT"
        contains "$output" "xoofs migrate $VOL"
}

@test "during a migration to a new key, both passwords and both recovery keys open" {
        save_recovery_key
        mv recovery old-recovery
        xoofs import --password-file "$PASSWORD" "$VOL" "$TOP/LICENSE"
        interrupt_migration --new-key --yes --new-password-file new
        save_recovery_key
        run -1 cmp -s recovery old-recovery
        opens --password-file new
        opens --recovery-key-file recovery
        opens --recovery-key-file old-recovery

        xoofs migrate --password-file new "$VOL"
        opens --recovery-key-file recovery
        run -3 opens --recovery-key-file old-recovery
        run -3 opens --password-file "$PASSWORD"
}

@test "with room for only some of Argon2's threads, a new slot still opens" {
        require_root "to become a user with no other process"
        cp "$XOOFS" program
        chown -R 54329 "$VOL"
        for limit in 1 2 3 2 3 2 3; do
                setpriv --reuid 54329 --regid 54329 --clear-groups prlimit "--nproc=$limit" \
                        ./program passwd --kdf-memory 32 --password-file "$PASSWORD" \
                        --new-password-file "$PASSWORD" "$VOL"
                opens --password-file "$PASSWORD"
        done
}

TOKEN='{"label":"token","type":"fido2","more":{"list":[1,-2,0.5,null,true,{}],"text":"é\u0000\n"}}'

# add_unknown_slot JSON: it becomes the first slot.
add_unknown_slot() {
        save_recovery_key && run_program add_slot "$VOL" "$(<recovery)" "$1"
}

@test "a slot of an unknown type is skipped, and kept through every rewrite" {
        add_unknown_slot "$TOKEN"
        add_password second
        xoofs key remove --label second --password-file "$PASSWORD" "$VOL"
        xoofs migrate --cipher adiantum-20 --password-file "$PASSWORD" "$VOL"
        change_password
        opens --password-file new
        run -3 opens --password-file "$PASSWORD"
        jq -e --argjson slot "$TOKEN" '.slots[0] == $slot' "$VOL/xoofs.conf"
        cmp "$VOL/xoofs.conf" "$VOL/xoofs.conf.bak"
}

@test "a volume with an unknown slot mounts, and a repair and a recovery keep the slot" {
        add_unknown_slot "$TOKEN"
        mount_volume
        echo text >"$MNT/new-file"
        unmount_volume
        rm "$VOL/xoofs.conf"
        xoofs check --repair --password-file "$PASSWORD" "$VOL"
        echo other >other
        xoofs recover "${CHEAP_KDF[@]}" --recovery-key-file recovery --new-password-file other "$VOL"
        equal "$(xoofs cat --password-file other "$VOL" new-file)" text
        jq -e --argjson slot "$TOKEN" '.slots[0] == $slot' "$VOL/xoofs.conf"
}

@test "a wrong password is told of the unknown slot, and a new master key names it as it goes" {
        add_unknown_slot "$TOKEN"
        echo wrong >wrong
        run -3 opens --password-file wrong
        contains "$output" 'unknown type'
        run -0 xoofs migrate --new-key --yes --password-file "$PASSWORD" "$VOL"
        contains "$output" token
        [[ $(labels) != *token* ]]
}

@test "the mac covers all of an unknown slot" {
        add_unknown_slot "$TOKEN"
        for edit in '.slots[0].more.list[5].x = 1' 'del(.slots[0])' '.slots += [{"label":"x","type":1}]'; do
                cp "$VOL/xoofs.conf.bak" "$VOL/xoofs.conf"
                edit_config "$edit"
                fails_with 'fails authentication' opens --password-file "$PASSWORD"
        done
}

@test "key list and info show unknown slots, and print no control character of theirs" {
        add_unknown_slot "$TOKEN"
        add_unknown_slot '{"label":"other","kdf":"scrypt","passes":"many"}'
        add_unknown_slot '{"label":"odd","kdf":"argon2id","type":"\t"}'
        run -0 xoofs key list "$VOL"
        contains "${lines[0]}" ' unknown, which this xoofs cannot open'
        contains "${lines[1]}" ' scrypt, which'
        contains "$(xoofs info "$VOL")" ' fido2, which'
        xoofs info --json "$VOL" | jq -e '.slots[3].kdf == "argon2id" and
                .slots[2] == {"label": "token", "type": "fido2", "supported": false}'
}

@test "an unknown slot can be removed, but not the last one that this version opens" {
        known=$(labels)
        add_unknown_slot "$TOKEN"
        fails_with 'last key slot that this xoofs can open' \
                xoofs key remove --label "$known" --password-file "$PASSWORD" "$VOL"
        xoofs key remove --label token --password-file "$PASSWORD" "$VOL"
        equal "$(labels)" "$known"
        opens --password-file "$PASSWORD"
}

@test "an unknown slot may fill the file, and a change that would overflow it is refused" {
        add_unknown_slot "$(jq -nc '{"label": "big", "type": "x", "list": [range(32350) | 0]}')"
        change_password
        cp new "$PASSWORD"
        jq -e '.slots[0].list | length == 32350' "$VOL/xoofs.conf"
        cp "$VOL/xoofs.conf" before
        fails_with 'outgrow 64 KiB' add_password second
        fails_with 'outgrow 64 KiB' xoofs migrate --cipher adiantum-20 --password-file new "$VOL"
        cmp before "$VOL/xoofs.conf"
}

@test "passwd warns that the new password may be in force when its last sync fails" {
        echo other >new
        ASAN_OPTIONS=detect_leaks=0 fails_with 'keep both secrets' \
                strace -o /dev/null -e inject=fsync:error=EIO:when=4 "$XOOFS" passwd \
                --password-file "$PASSWORD" --new-password-file new "$VOL"
        xoofs ls --password-file new "$VOL"
}
