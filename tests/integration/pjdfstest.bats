#!/usr/bin/env bats
# pjdfstest, the POSIX conformance suite.

load helpers
load ../../tools/lib/crates.sh

@test "pjdfstest finds no fault" {
        require_root "for pjdfstest, which acts as several users"
        need_crate pjdfstest
        make_volume
        mount_volume -o allow_other,dev,suid
        run "$(crate_program pjdfstest)" -c "$TOP/tests/data/pjdfstest.toml" -p "$MNT" \
                --secondary-fs "$SCRATCH"
        grep -v ' ok$' <<<"$output"
        equal "$status" 0
        [[ ${lines[-1]} =~ ([0-9]+)\ passed ]]
        ((BASH_REMATCH[1] >= 384))
        unmount_volume
}
