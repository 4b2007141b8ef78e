# shellcheck shell=bash
#
# For the tests of sync folders. The other machine has the volume in ./far, mounted on ./there.

# shellcheck disable=SC2034 # For the files that load this.
LONG=$(printf 'n%.0s' {1..200})
MARKER=.sync-conflict-20260101-120000-ABCDEFG

# elsewhere SCRIPT: copies the volume, and runs the script in a mount of the copy.
elsewhere() {
        rm -rf far
        cp -a "$VOL" far
        again_elsewhere "$1"
}

again_elsewhere() {
        mkdir -p there
        VOL=$SCRATCH/far MNT=$SCRATCH/there mount_volume
        (cd there && bash -ec "$1")
        MNT=$SCRATCH/there unmount_volume
}

# deliver [RSYNC-OPTION...]: brings the other machine's changes. Without options, files are replaced.
deliver() {
        rsync -a --checksum --delete "$@" far/ "$VOL"/
}

# Both sides keep their files, and where both have one, ours becomes a conflict copy.
merge() {
        rsync -a --checksum --backup --suffix="$MARKER" far/ "$VOL"/
}

# stored PATH: the backing entry of a plaintext path.
stored() {
        echo "$VOL/$(offline path "$1")"
}

# The time within which a mount shows a change.
wait_two_seconds() {
        sleep 2
}

conflicts_counted() {
        xoofs status --json "$MNT" | jq '.[0].conflicts'
}

# inject_into_daemon CALL FAULT [STRACE-OPTION...]: until end_injection, strace brings about the fault
# at that call, and logs it to ./trace.
inject_into_daemon() {
        require_root "to trace a process that forbids it"
        strace -f -p "$(daemon_pid)" -o trace -e "trace=$1" -e "inject=$1:$2" "${@:3}" 2>tracer 3>&- &
        tracer=$!
        eventually grep -qs attached tracer
}

end_injection() {
        kill "$tracer"
        wait "$tracer" || true
}
