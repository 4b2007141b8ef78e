#!/usr/bin/env bats
# Many processes on the same files and directories, with the daemon under a sanitizer.

load helpers

# crowd VARIANT [INIT-OPTION...]
crowd() {
        use_build "$1"
        fresh_mount "${@:2}"
        run_program crowd "$MNT" "$SCRATCH/model" 600
        find "$MNT" -printf '%P %y %m %n\n' | sort >cached
        remount_volume
        cmp model "$MNT/striped"
        find "$MNT" -printf '%P %y %m %n\n' | sort | diff cached -
        unmount_volume
        xoofs check --password-file "$PASSWORD" "$VOL"
}

@test "a crowd of processes causes no data race" {
        crowd tsan
}

@test "a crowd of processes causes no data race with integrity" {
        crowd tsan --cipher adiantum --integrity
}

@test "a crowd of processes causes no memory error or leak" {
        crowd asan --sector-size 512 --integrity
}

@test "a crowd of processes causes no memory error when descriptors are scarce" {
        use_build asan
        ulimit -n 128
        crowd asan
}
