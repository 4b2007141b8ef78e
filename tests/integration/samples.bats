#!/usr/bin/env bats
# Volumes written from the format's text by another program. They must open in every release.

load helpers

unpack_sample() {
        tar --xattrs --xattrs-include='user.*' -xpf "$TOP/tests/data/format-1.tar.gz"
        echo 'corréct horse' >"$PASSWORD"
        VOL=$SCRATCH/$1
}

backing_state() {
        find "$VOL" -printf '%P %s %m %T@ %C@\n' | sort
}

# The sample shows its tree without being changed, and still does after new files have gone in.
check_sample() {
        unpack_sample "$1"
        backing_state >before
        mount_volume -o ro
        same_tree plain "$MNT"
        equal "$(getfattr --absolute-names --only-values -n user.note "$MNT/hello.txt")" kept
        unmount_volume
        backing_state | diff before -

        mount_volume
        for root in "$MNT" plain; do
                cp -a plain/sizes "$root/copy"
                cat plain/sizes/10000 >>"$root/sizes/513"
                truncate -s 4100 "$root/sizes/8192"
        done
        remount_volume
        same_tree plain "$MNT"
}

@test "the Xoofff-WBC sample with 4096-byte sectors opens" {
        check_sample xoofff-wbc-4096
}

@test "the Xoofff-WBC sample with 512-byte sectors and integrity opens" {
        check_sample xoofff-wbc-512-integrity
}

@test "the Adiantum sample with 512-byte sectors opens" {
        check_sample adiantum-512
}

@test "the 20-round Adiantum sample with integrity and 143-byte names opens" {
        check_sample adiantum-20-4096-integrity-name143
}

@test "the samples read the same through portable C" {
        export XOOFS_BACKEND=portable
        for sample in xoofff-wbc-4096 adiantum-512; do
                unpack_sample $sample
                mount_volume -o ro
                same_tree plain "$MNT"
                unmount_volume
        done
}
