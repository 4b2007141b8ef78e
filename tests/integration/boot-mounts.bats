#!/usr/bin/env bats
# mount(8), fstab and systemd. Each test has a mount namespace, in which xoofs is installed.

load helpers
load keys

setup() {
        make_scratch
        make_volume
}

# Without the helper in /sbin, as under /usr/local, mount(8) goes through mount.fuse3.
install_program() {
        require_root "to run mount(8)"
        mkdir bin sbin
        ln -s "$XOOFS" bin/xoofs
        cp -L /sbin/mount.fuse3 sbin/mount.fuse
        touch fstab
        enter_namespace '
                mount --bind bin /usr/local/bin
                mount --bind sbin /sbin'
}

install_helper() {
        install_program
        rm sbin/mount.fuse
        ln -s "$XOOFS" sbin/mount.fuse.xoofs
}

# As at boot: with no terminal, and an input that never ends.
boot() {
        [[ -p silent ]] || mkfifo silent
        as_user timeout 10 setsid --wait mount --fstab fstab "$@" <>silent 3>&-
}

flags() {
        as_user findmnt -n -o VFS-OPTIONS "$MNT"
}

mounts_by_type_and_from_fstab() {
        boot -t fuse.xoofs -o "password_file=$PASSWORD,relatime" "$VOL" "$MNT"
        as_user sh -c "echo data >$MNT/file"
        as_user umount "$MNT"

        random_file key 32
        xoofs key add "${CHEAP_KDF[@]}" --password-file "$PASSWORD" --new-key-file key "$VOL"
        echo "$VOL $MNT fuse.xoofs defaults,nofail,_netdev,key_file=$PWD/key,x-gvfs-hide 0 0" >fstab
        boot -a
        boot -a
        equal "$(as_user cat "$MNT/file")" data
        equal "$(flags | wc -l)" 1
        xoofs unmount "$MNT"
}

suid_and_dev_need_trusted() {
        for case in suid,dev:rw,nosuid,nodev trusted:rw,relatime trusted,nodev,ro:ro,nodev; do
                boot -t fuse.xoofs -o "password_file=$PASSWORD,${case%:*}" "$VOL" "$MNT"
                [[ $(flags) == "${case#*:}"* ]] || fail "${case%:*} gave $(flags)"
                xoofs unmount "$MNT"
        done
}

@test "mount -t fuse.xoofs and fstab work through the helper" {
        install_helper
        mounts_by_type_and_from_fstab
}

@test "mount -t fuse.xoofs and fstab work through mount.fuse3" {
        install_program
        mounts_by_type_and_from_fstab
}

@test "suid and dev need trusted, through the helper" {
        install_helper
        suid_and_dev_need_trusted
}

@test "suid and dev need trusted, through mount.fuse3" {
        install_program
        suid_and_dev_need_trusted
}

@test "at boot, a wrong or missing password fails at once" {
        install_helper
        echo wrong >wrong
        echo "$VOL $MNT fuse.xoofs password_file=$PWD/wrong 0 0" >fstab
        run -3 boot "$MNT"
        contains "$output" 'wrong password'
        echo "$VOL $MNT fuse.xoofs defaults 0 0" >fstab
        run -1 boot "$MNT"
        contains "$output" password_file=
}

@test "mount --fake mounts nothing" {
        install_helper
        boot --fake -t fuse.xoofs -o "password_file=$PASSWORD" "$VOL" "$MNT"
        run ! is_mounted
}

@test "systemd accepts the user unit" {
        sed "s|@bindir@/xoofs|$XOOFS|" "$TOP/contrib/systemd/xoofs@.service.in" >xoofs@.service
        XDG_RUNTIME_DIR=$PWD run -0 systemd-analyze --user --man=no verify ./xoofs@photos.service
        [[ $output != *xoofs* ]]
}
