# shellcheck shell=bash
# shellcheck disable=SC2034 # The variables are for the tests.
#
# Backing stores. Load it after helpers. Each use_* mounts a new store at $DISK and puts $VOL on it.
# A store that serves another folder has that at $SERVER.

# use_store NAME: one that tools/battery lists.
use_store() {
        case $1 in
        ext4) use_ext4 400M ;;
        xfs | btrfs) use_image "$1" "$1" -q ;;
        tmpfs) use_tmpfs 400M ;;
        exfat-fuse) use_image exfat exfat-fuse ;;
        ntfs-3g) use_image ntfs ntfs-3g --quiet --fast --force ;;
        sshfs | rclone | bindfs) "use_$1" ;;
        smb | nfs) require_board && "use_$1" ;;
        exfat | vfat | f2fs) require_board && use_image "$1" "$1" ;;
        *) fail "no store is called '$1'" ;;
        esac
}

require_board() {
        [[ ${ON_BOARD:-} ]] || skip "needs the emulated machine of tools/battery"
}

make_store_folders() {
        require_root "to mount a backing store"
        DISK=$SCRATCH/disk VOL=$SCRATCH/disk/vol SERVER=$SCRATCH/server
        mkdir -p "$DISK" "$SERVER"
}

# use_image FORMAT DRIVER [MKFS-OPTION...]
use_image() {
        make_store_folders
        [[ -e /dev/loop-control ]] || skip "needs loop devices"
        [[ $2 == *-* ]] || require_filesystem "$2"
        truncate -s 400M "$DISK.img"
        "mkfs.$1" "${@:3}" "$DISK.img" &>"$DISK.log" || fail "mkfs: $(<"$DISK.log")" || return
        mount -t "$2" -o loop "$DISK.img" "$DISK" 3>&- && mkdir "$VOL"
}

# use_sshfs [OPTIONS]: over a pipe to sftp-server, with no network. $SERVER_AS goes before that
# program, and its process id is in sftp.pid.
use_sshfs() {
        make_store_folders
        cat >"$SCRATCH/pipe" <<END
#!/bin/sh
echo \$\$ >'$SCRATCH/sftp.pid'
exec ${SERVER_AS:-} /usr/lib/openssh/sftp-server
END
        chmod +x "$SCRATCH/pipe"
        "${IN_NAMESPACE[@]}" sshfs -o "ssh_command=$SCRATCH/pipe${1:+,$1}" "unused:$SERVER" "$DISK" \
                3>&- && as_user mkdir "$VOL"
}

# Without its cache rclone cannot rewrite a file. It stumbles if a file is renamed during its upload,
# or a directory before the uploads below it, so a test chooses $UPLOAD_DELAY. By default none begins.
use_rclone() {
        make_store_folders
        HOME=$SCRATCH rclone mount --config /dev/null --cache-dir "$SCRATCH/cache" \
                --vfs-cache-mode writes --vfs-write-back "${UPLOAD_DELAY:-1h}" \
                "$SERVER" "$DISK" >"$SCRATCH/rclone.log" 2>&1 3>&- &
        eventually mountpoint -q "$DISK" && mkdir "$VOL"
}

# await_uploads: waits until rclone, if that is the store, has nothing left to upload.
await_uploads() {
        [[ ! -d $SCRATCH/cache ]] || PATIENCE=60 eventually has_no_uploads
}

has_no_uploads() {
        ! grep -rqs '"Dirty": true' "$SCRATCH/cache/vfsMeta"
}

use_bindfs() {
        make_store_folders
        bindfs "$SERVER" "$DISK" 3>&- && mkdir "$VOL"
}

# use_quirky_store [QUIRK...]: programs/quirky_store.c lists them.
use_quirky_store() {
        make_store_folders
        mkdir "$SCRATCH/quirks"
        "$TOP/build/tests/integration/quirky-store" "$SERVER" "$SCRATCH/quirks" "$DISK" 3>&- &&
                mkdir "$VOL" && set_quirks "$@"
}

# set_quirks [QUIRK...]: from now on the store has these and no others.
set_quirks() {
        find "$SCRATCH/quirks" -type f -delete
        (($# == 0)) || touch "${@/#/$SCRATCH/quirks/}"
}

# Makes the kernel drop what it has cached of the store. Only an emulated machine, which is ours
# alone, has all its caches dropped.
forget_store() {
        if [[ ${ON_BOARD:-} ]]; then
                sync && echo 2 >/proc/sys/vm/drop_caches && echo 2 >/proc/sys/vm/drop_caches
        else
                mount --internal-only -o remount "$DISK"
        fi
}

# Makes the kernel, and so the daemon, forget the mount's inodes that are not in use.
forget_mount() {
        DISK=$MNT forget_store
}

list_numbers() {
        find "$MNT" -exec stat --cached=never -c '%n %i' {} + | sort
}

# --- Servers, in the emulated machine only, whose sole network is its loopback ---

# make_share: an empty $SERVER below the exported /srv.
make_share() {
        make_store_folders
        mkdir -p /srv
        SERVER=$(mktemp -d /srv/share.XXXXXX)
}

start_samba() {
        mkdir -p /run/samba /var/{lib/samba/private,log/samba,cache/samba} /etc/samba
        cat >/etc/samba/smb.conf <<END
[global]
map to guest = Bad User
interfaces = 127.0.0.1
bind interfaces only = yes
load printers = no
[srv]
path = /srv
guest ok = yes
read only = no
force user = root
END
        smbd --daemon 3>&-
}

use_smb() {
        make_share
        [[ -e /etc/samba/smb.conf ]] || start_samba
        PATIENCE=90 eventually mount --internal-only -t cifs \
                -o username=guest,password=,ip=127.0.0.1 "//127.0.0.1$SERVER" "$DISK" 2>/dev/null &&
                mkdir "$VOL"
}

start_nfs_server() {
        mkdir -p /var/lib/nfs/v4recovery && touch /var/lib/nfs/etab && modprobe -a nfsd nfsv4 &&
                mount -t nfsd nfsd /proc/fs/nfsd &&
                exportfs -i -o rw,sync,fsid=0,no_root_squash,no_subtree_check 127.0.0.1:/srv &&
                rpc.mountd --no-nfs-version 3 3>&- &&
                rpc.nfsd --no-nfs-version 3 --grace-time 10 --lease-time 10 2 3>&-
}

use_nfs() {
        make_share
        mountpoint -q /proc/fs/nfsd || start_nfs_server
        mount --internal-only -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1 \
                "127.0.0.1:${SERVER#/srv}" "$DISK" && mkdir "$VOL"
}
