#!/usr/bin/env bats
# 200 kills of the daemon during overwrites, appends, truncations and renames.

load helpers

# survives_kills SEED [INIT-OPTION...]
survives_kills() {
        make_volume "${@:2}"
        run_program kill_daemon "$XOOFS" "$PASSWORD" "$VOL" "$MNT" 50 "$1" 3>&-
        xoofs check --password-file "$PASSWORD" "$VOL"
}

@test "50 kills lose no synced byte and leave no garbage" {
        survives_kills 1
}

@test "50 kills lose no synced byte and leave no garbage, with 512-byte sectors" {
        survives_kills 2 --cipher adiantum --sector-size 512
}

@test "50 kills leave no unreadable sector with integrity" {
        survives_kills 3 --cipher adiantum --integrity
}

@test "50 kills leave no unreadable sector with integrity and 512-byte sectors" {
        survives_kills 4 --integrity --sector-size 512
}
