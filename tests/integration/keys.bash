# shellcheck shell=bash
# For the tests of configurations, secrets and key slots. Load it after helpers.

# opens SECRET-OPTION...
opens() {
        xoofs key recovery "$@" "$VOL" >/dev/null
}

# save_recovery_key: into the file "recovery".
save_recovery_key() {
        xoofs key recovery --password-file "$PASSWORD" "$VOL" >"$SCRATCH/recovery"
}

# add_password LABEL [OPTION...]: adds a slot whose password file is also called LABEL.
add_password() {
        echo "password of $1" >"$1"
        xoofs key add "${CHEAP_KDF[@]}" --password-file "$PASSWORD" --new-password-file "$1" \
                --label "$@" "$VOL"
}

labels() {
        xoofs info --json "$VOL" | jq -r '[.slots[].label] | join(",")'
}

# Changes whenever anything in the volume is written.
volume_state() {
        find "$VOL" -mindepth 1 -printf '%P %i %s %m %T@ %C@\n' | sort
}

# edit_config JQ-FILTER: changes xoofs.conf and mends its checksum, as anyone can without the key.
edit_config() {
        local edited checksum
        edited=$(jq -cjS "$1 | del(.checksum)" "$VOL/xoofs.conf")
        checksum=$(printf %s "$edited" | b2sum -l 256)
        jq --arg sum "${checksum%% *}" '.checksum = $sum' <<<"$edited" >"$VOL/xoofs.conf"
}

# use_sample NAME: $VOL becomes a sample volume, and "plain" what it holds.
use_sample() {
        tar --xattrs --xattrs-include='user.*' -xpf "$TOP/tests/data/format-1.tar.gz" plain "$1"
        echo 'corréct horse' >"$PASSWORD"
        VOL=$SCRATCH/$1
}

# interrupt_migration OPTION...: kills a migration as it releases an old file of the root.
interrupt_migration() {
        local victim
        require_root "to trace a process that forbids it"
        victim=$(find "$VOL" -maxdepth 1 -type f ! -name '*.*' -printf '%f\n' | tail -n 1)
        run -137 strace -f -o /dev/null -P "$victim" -e inject=unlinkat:signal=KILL \
                "$XOOFS" migrate --password-file "$PASSWORD" "$@" "$VOL"
}

# converse [PROMPT ANSWER]... -- COMMAND...: runs the command on a pseudo-terminal.
converse() {
        python3 "$TOP/tests/integration/programs/converse.py" "$@" 3>&-
}
