#!/usr/bin/env bats
# Keys and settings that another machine changes.

load helpers
load offline
load sync

add_key() {
        echo "$1" >"$1.password"
        offline 'key add' "${CHEAP_KDF[@]}" --label "$1" --new-password-file "$1.password"
}

offline() {
        local words
        read -ra words <<<"$1"
        xoofs "${words[@]}" --password-file "$PASSWORD" "$VOL" "${@:2}"
}

@test "a new slot, and a configuration on its way, change nothing for a mount" {
        fresh_mount
        cp -a "$VOL" far
        VOL=far add_key partner
        deliver
        echo text >"$MNT/first"
        truncate -s 100 "$VOL"/xoofs.conf{,.bak}
        echo text >"$MNT/second"
}

# writes_stop_after MIGRATE-OPTION...
writes_stop_after() {
        fresh_mount
        mkdir "$MNT/dir"
        echo text >"$MNT/file"
        cp -a "$VOL" far
        VOL=far offline migrate "$@"
        cp far/xoofs.conf "$VOL"
        before=$(volume_state)
        for act in 'touch new' 'tee -a file' 'mv file other' 'rm file' 'rmdir dir' 'chmod 600 file' \
                'setfattr -n user.a file'; do
                fails_with 'Read-only' sh -c "cd '$MNT' && $act" </dev/null
        done
        equal "$(volume_state)" "$before"
        equal "$(<"$MNT/file")" text
        equal "$(daemon_log | grep -c 'other settings or keys')" 1

        # A mirror of the mount must not take the migrated folder for an empty one.
        deliver
        run ! ls "$MNT"
        offline check
}

@test "new settings stop a mount's writes at once" {
        writes_stop_after --cipher adiantum
}

@test "a new key stops a mount's writes at once" {
        writes_stop_after --new-key --yes
}

@test "new settings that could not be read when they came still stop a mount's writes" {
        fresh_mount
        touch "$MNT/file"
        cp -a "$VOL" far
        VOL=far offline migrate --cipher adiantum
        cp far/xoofs.conf "$VOL"
        inject_into_daemon openat error=EIO -P xoofs.conf
        chmod 600 "$MNT/file"
        end_injection
        grep -q INJECTED trace
        PATIENCE=3 eventually fails_with 'Read-only' chmod 600 "$MNT/file"
}

@test "a mount never replaces an id file that it cannot decipher" {
        fresh_mount
        mkdir "$MNT"/{full,empty}
        touch "$MNT/full/file"
        random_file foreign 32
        for name in full empty; do cp -f foreign "$(stored $name)/xoofs.dir"; done
        remount_volume
        touch "$MNT"/{full,empty}/new
        remount_volume
        equal "$(cd "$MNT" && echo */*)" 'empty/new full/file full/new'
        for name in full empty; do cmp foreign "$(stored $name)/xoofs.dir"; done
}

# arrive_late MIGRATE-OPTION...: the other machine's changes come after a migration here.
arrive_late() {
        mkdir -p plain/dir
        echo old | tee plain/dir/{edited,same}
        fill_volume
        offline 'key recovery' >old-key
        elsewhere 'echo late | tee top dir/new dir/edited'
        offline migrate "$@"
        find far -type f -newermt 2002-01-01 ! -name 'xoofs.*' -printf '%P\n' |
                rsync -a --files-from - far/ "$VOL"/
}

late_entries_are_back() {
        offline check
        offline export out
        equal "$(cd out && cat top dir/{new,edited,'edited (left behind)',same} | xargs)" \
                'late late old late old'
        equal "$(xoofs info --json "$VOL" | jq .previous)" null
}

@test "entries that arrive under the old settings are named, and salvaged by a repair" {
        arrive_late --cipher adiantum --integrity
        before=$(volume_state)
        run -4 offline check
        contains "$output" 'fixable: /top: '
        contains "$output" 'fixable: /dir/new: '
        equal "$(volume_state)" "$before"
        run -0 offline check --repair
        contains "$output" 'repaired: /dir/new: '
        late_entries_are_back
}

@test "a late file is salvaged even if the migration has taken the long names above it" {
        mkdir -p "plain/$LONG/$LONG"
        echo old >"plain/$LONG/$LONG/file"
        fill_volume
        elsewhere "echo late >$LONG/$LONG/file"
        late=$(offline path "$LONG/$LONG/file")
        offline migrate --cipher adiantum
        (cd far && cp -a --parents -- "$late" "$VOL")
        offline check --repair
        offline check
        offline export out
        equal "$(cat out/recovered-*/*/file "out/$LONG/$LONG/file" | xargs)" 'late old'
}

@test "entries under a replaced master key are salvaged only with that key" {
        arrive_late --new-key --yes
        run -4 offline check --repair
        contains "$output" --old-recovery-key-file
        run ! offline cat top
        offline check --repair --old-recovery-key-file old-key
        late_entries_are_back
}

@test "a slot that only an authentic conflict copy has is named, and can be taken over" {
        make_volume
        cp -a "$VOL" far
        VOL=far add_key theirs
        add_key ours
        cp far/xoofs.conf "$VOL/Copy of xoofs.conf"
        contains "$(offline check)" "only in the conflict copy Copy of xoofs.conf"
        mv "$VOL/Copy of xoofs.conf" "$VOL/xoofs$MARKER.conf"
        cp far/xoofs.conf.bak "$VOL/xoofs.conf$MARKER.bak"
        VOL=$SCRATCH/other make_volume
        VOL=other add_key forged
        cp other/xoofs.conf "$VOL/xoofs (conflicted copy).conf"

        PASSWORD=theirs.password run -3 offline ls
        contains "$output" 'is a conflict copy of the configuration'
        run -0 offline check
        equal "$(grep -o "key slot '[a-z]*'" <<<"$output")" "key slot 'theirs'"
        run -2 offline check --adopt-slot theirs
        run -1 offline check --repair --adopt-slot forged
        offline check --repair --adopt-slot theirs
        for name in ours theirs; do PASSWORD=$name.password offline ls; done
}

@test "a configuration that does not fit is refused with a first hint that loses nothing" {
        mkdir plain
        touch plain/file
        fill_volume
        cp "$VOL/xoofs.conf" old.conf
        offline migrate --cipher adiantum
        mv "$VOL/xoofs.conf" "$VOL/xoofs$MARKER.conf"
        cp old.conf "$VOL/xoofs.conf"
        run -4 offline ls
        contains "${lines[1]}" 'let that finish'
        contains "${lines[2]}" "xoofs$MARKER.conf"
        equal "$(offline ls --config "$VOL/xoofs$MARKER.conf")" file
}
