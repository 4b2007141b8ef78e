#!/usr/bin/env bats
# fsx, which checks random reads, writes, mappings, truncations and holes against a copy in memory.

load helpers
load ../../tools/lib/crates.sh

setup_file() {
        need_crate fsx
}

# exercise SEED [INIT-OPTION...]
exercise() {
        fresh_mount "${@:2}"
        "$(crate_program fsx)" -f "$TOP/tests/data/fsx.toml" -N "${FSX_OPERATIONS:-2000}" -S "$1" \
                -P "$SCRATCH" "$MNT/file"
        cp "$MNT/file" cached
        remount_volume
        cmp cached "$MNT/file"
}

@test "fsx passes on Xoofff-WBC with 4096-byte sectors" {
        exercise 1
}

@test "fsx passes on Xoofff-WBC with 512-byte sectors" {
        exercise 2 --sector-size 512
}

@test "fsx passes on Xoofff-WBC with 4096-byte sectors and integrity" {
        exercise 3 --integrity
}

@test "fsx passes on Adiantum with 4096-byte sectors" {
        exercise 4 --cipher adiantum
}

@test "fsx passes on Adiantum with 512-byte sectors" {
        exercise 5 --cipher adiantum --sector-size 512
}

@test "fsx passes on Adiantum with 512-byte sectors and integrity" {
        exercise 6 --cipher adiantum --sector-size 512 --integrity
}
