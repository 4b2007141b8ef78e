#!/usr/bin/env bats
# The build for machines without FUSE.

load helpers

setup_file() {
        use_build minimal
}

@test "a build without libfuse does not link it" {
        run -0 ldd "$XOOFS"
        contains "$output" libsodium
        [[ $output != *libfuse* ]]
}

@test "a build without libfuse says so when asked to mount" {
        make_volume
        run -1 xoofs mount --password-file "$PASSWORD" "$VOL" "$MNT"
        contains "${output,,}" fuse
}

@test "a build without libfuse imports, migrates, checks and exports" {
        make_volume
        xoofs import --password-file "$PASSWORD" "$VOL" "$TOP/tests/data"
        xoofs migrate --password-file "$PASSWORD" --cipher adiantum "$VOL"
        xoofs check --password-file "$PASSWORD" "$VOL"
        xoofs export --password-file "$PASSWORD" "$VOL" out
        same_tree "$TOP/tests/data" out
}
