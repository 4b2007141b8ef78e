# shellcheck shell=bash
# shellcheck disable=SC2034 # The variables are for the tests.
#
# Every bats file loads this. Each test starts in its own folder, $SCRATCH, which holds the empty
# folders $VOL and $MNT and the password file $PASSWORD. Afterwards everything mounted below it is
# unmounted and it is removed. A file with its own setup or teardown calls make_scratch and
# remove_scratch from them.

bats_require_minimum_version 1.5.0

# shellcheck source=../../tools/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/lib/setup.sh"

# The program under test.
XOOFS=$(realpath -m "${XOOFS:-$TOP/build/xoofs}")
CHEAP_KDF=(--kdf-memory 1 --kdf-passes 1)
export LC_ALL=C.UTF-8

setup() {
        make_scratch
}

teardown() {
        remove_scratch
}

# Not under bats's own folder, which other users cannot enter, nor under /tmp, which may be a tmpfs.
make_scratch() {
        SCRATCH=$(realpath "$(mktemp -d "${TMPDIR:-/var/tmp}/xoofs-test.XXXXXX")")
        VOL=$SCRATCH/vol MNT=$SCRATCH/mnt PASSWORD=$SCRATCH/password
        IN_NAMESPACE=() AS_USER=()
        umask 022
        chmod 755 "$SCRATCH"
        mkdir "$VOL" "$MNT" "$SCRATCH/.daemons"
        echo 'correct horse' >"$PASSWORD"
        cd "$SCRATCH" || return
}

remove_scratch() {
        local record
        cd /
        unmount_everything
        if [[ -n ${NAMESPACE_HOLDER:-} ]]; then
                kill "$NAMESPACE_HOLDER"
                IN_NAMESPACE=()
                unmount_everything
        fi
        for record in "$SCRATCH"/.daemons/*.pid; do
                [[ -e $record ]] || continue
                record=${record%.pid}
                eventually test -s "$record.status" || kill -KILL "$(<"$record.pid")"
                # bats shows this only if the test failed.
                sed 's/^/daemon: /' "$record.log"
        done
        ((EUID == 0)) || chmod -R u+rwX "$SCRATCH"
        rm -rf --one-file-system "$SCRATCH"
}

# Unmounts what lies below $SCRATCH, the newest first.
unmount_everything() {
        local point
        "${IN_NAMESPACE[@]}" tac /proc/self/mounts | while read -r _ point _; do
                [[ $point != "$SCRATCH"/* ]] || force_unmount "$(printf %b "$point")"
        done
}

force_unmount() {
        if ((EUID == 0)); then
                "${IN_NAMESPACE[@]}" umount --no-canonicalize --force --lazy "$1"
        else
                fusermount3 -uz "$1"
        fi
}

# sample SMALL FULL: prints the size that this run is to use.
sample() {
        if [[ ${XOOFS_TEST_FULL:-} ]]; then echo "$2"; else echo "$1"; fi
}

# --- Assertions ---

fail() {
        echo "$*" >&2
        return 1
}

# equal ACTUAL EXPECTED. This and contains refuse to expect nothing, which is also what a command
# gives when it fails inside "$(...)".
equal() {
        [[ -n $2 ]] || fail "nothing to compare '$1' with; see prints_nothing" || return
        [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"
}

# contains TEXT PART
contains() {
        [[ -n $2 && $1 == *"$2"* ]] || fail "expected '$2' in: $1"
}

# prints_nothing COMMAND...: the command succeeds, with nothing on standard output.
prints_nothing() {
        local said
        said=$("$@") || fail "failed with status $?: $*" || return
        [[ -z $said ]] || fail "expected nothing from '$*', got: $said"
}

# same_output A B COMMAND...: the command succeeds on A and on B, and prints the same for both.
same_output() {
        local first second
        first=$(set -o pipefail && "${@:3}" "$1") && second=$(set -o pipefail && "${@:3}" "$2") ||
                fail "failed with status $?: ${*:3}" || return
        diff <(echo "$first") <(echo "$second")
}

# fails_with MESSAGE COMMAND...: the command fails and its output holds the message.
fails_with() {
        local said
        if said=$("${@:2}" 2>&1); then
                fail "succeeded, but should have failed with '$1': ${*:2}"
        else
                contains "$said" "$1"
        fi
}

# eventually COMMAND...: retries until the command succeeds, for $PATIENCE seconds.
eventually() {
        local deadline=$((SECONDS + ${PATIENCE:-20}))
        until "$@"; do
                ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
                sleep "${POLL_SECONDS:-0.01}"
        done
}

list_modes() {
        find "$1" -mindepth 1 -printf '%P %y %m\n' | sort
}

# same_tree A B: the same names, types, contents, link targets and modes.
same_tree() {
        diff -r --no-dereference "$1" "$2" && same_output "$1" "$2" list_modes
}

# --- Volumes and mounts: these act on $VOL and $MNT, so "MNT=other mount_volume" works ---

xoofs() {
        as_user "$XOOFS" "$@"
}

# make_volume [INIT-OPTION...]
make_volume() {
        xoofs init "${CHEAP_KDF[@]}" --password-file "$PASSWORD" "$@" "$VOL" 2>"$SCRATCH/.init" ||
                fail "init failed: $(<"$SCRATCH/.init")"
}

# The stem of the files that hold the pid, log and exit status of $MNT's daemon.
daemon_record() {
        echo "$SCRATCH/.daemons/${MNT//\//_}"
}

daemon_pid() {
        cat "$(daemon_record).pid"
}

daemon_log() {
        cat "$(daemon_record).log"
}

is_mounted() {
        "${IN_NAMESPACE[@]}" grep -qF " ${MNT// /\\040} fuse" /proc/self/mounts
}

mount_has_settled() {
        [[ -s $1.status ]] || { [[ -s $1.pid ]] && is_mounted; }
}

# mount_volume [MOUNT-OPTION...]: runs the daemon with -f, so that its log and status are known.
mount_volume() {
        local record
        record=$(daemon_record)
        rm -f "$record".{pid,status}
        # shellcheck disable=SC2016 # The inner shell expands these.
        sh -c '"$@" & echo $! >"$0.pid"; wait $!; echo $? >"$0.status"' "$record" \
                "${AS_USER[@]}" "$XOOFS" mount -f --password-file "$PASSWORD" "$@" "$VOL" "$MNT" \
                >"$record.log" 2>&1 3>&- &
        eventually mount_has_settled "$record" || return
        [[ ! -e $record.status ]] || fail "mount failed: $(daemon_log)"
}

# Waits for the daemon to end, and prints its exit status.
daemon_status() {
        eventually test -s "$(daemon_record).status" && cat "$(daemon_record).status"
}

# Fails unless the daemon ends with status 0, which is how a sanitizer's report fails a test.
unmount_volume() {
        xoofs unmount "$MNT" || return
        [[ $(daemon_status) == 0 ]] || fail "the daemon ended with status $(daemon_status)"
}

# remount_volume [MOUNT-OPTION...]: afterwards, reads come from the backing folder.
remount_volume() {
        unmount_volume && mount_volume "$@"
}

# fresh_mount [INIT-OPTION...]
fresh_mount() {
        make_volume "$@" && mount_volume
}

# Kills the daemon as a crash would, and leaves its stale mount in place.
kill_daemon() {
        kill -KILL "$(daemon_pid)" && daemon_status >/dev/null
}

# force_unmount_after_writing PYTHON-BYTES: runs "unmount --force" while a program holds a new file
# open that it has written those to.
force_unmount_after_writing() {
        syscalls "
                os.write(create('new'), $1)
                os.chdir('/')
                Path('$SCRATCH/written').touch()
                while not os.path.exists('$SCRATCH/ended'):
                        time.sleep(0.01)" 3>&- &
        eventually test -e written
        run xoofs unmount --force "$MNT"
        touch ended
        wait $!
}

# backing_path PATH: the backing entry of a path in the mount, found by its inode number.
backing_path() {
        find "$VOL" -inum "$(stat -c %i "$1")" -print -quit | grep .
}

# flip_byte FILE OFFSET
flip_byte() {
        local byte
        byte=$(od -An -tu1 -j "$2" -N 1 "$1")
        printf '%b' "\\0$(printf %o $((byte ^ 255)))" |
                dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# random_file PATH SIZE
random_file() {
        head -c "$2" /dev/urandom >"$1"
}

# run_program NAME [ARGUMENT...]: runs programs/NAME.py, which the user need not be able to read.
run_program() {
        as_user /usr/bin/python3 -I - "${@:2}" <"$TOP/tests/integration/programs/$1.py"
}

# syscalls CODE: runs indented Python in $MNT, with the names of programs/syscalls.py at hand.
syscalls() {
        run_program syscalls "$MNT" "$1"
}

# use_build VARIANT: tests a variant of tools/build, such as asan, in place of $XOOFS.
use_build() {
        "$TOP/tools/build" "$1" xoofs && export XOOFS=$TOP/build/$1/xoofs
}

# --- Users and backing stores ---

# require_root REASON
require_root() {
        ((EUID == 0)) || skip "needs root $*"
}

# require_filesystem TYPE
require_filesystem() {
        grep -qw "$1" /proc/filesystems || modprobe "$1" || skip "needs $1 in the kernel"
}

# as_user COMMAND...: runs a program as the user that use_ordinary_user chose, else as ourselves.
as_user() {
        "${AS_USER[@]}" "$@"
}

# A new namespace has a copy of every mount, which would keep other tests' daemons from ending.
# shellcheck disable=SC2016 # The shell in the namespace expands these.
DROP_OTHER_MOUNTS='tac /proc/self/mounts | while read -r _ point _; do
        case $point in
        "$PWD"/*) ;;
        */xoofs-test.*) umount --no-canonicalize --lazy "$(printf %b "$point")" 2>/dev/null || : ;;
        esac
done'

# enter_namespace SCRIPT: runs the script in $SCRATCH in a private mount namespace, in which xoofs,
# the mount helpers and as_user run from here on.
enter_namespace() {
        (cd "$SCRATCH" && exec unshare --mount --propagation private sh -ec "$DROP_OTHER_MOUNTS
                $1
                touch .namespace-ready
                exec sleep 3600") 3>&- &
        NAMESPACE_HOLDER=$!
        eventually test -e "$SCRATCH/.namespace-ready" || return
        IN_NAMESPACE=(nsenter --target "$NAMESPACE_HOLDER" --mount --root --wd)
        AS_USER=("${IN_NAMESPACE[@]}")
}

# For whatever acts on all mounts: other tests' mounts, daemons and sockets are out of its sight.
# The script may use xoofs and "mount_at VOLUME MOUNTPOINT". Its processes end with it.
in_isolation() {
        require_root "to make namespaces"
        mkdir -p bin .dev
        cp "$XOOFS" bin/xoofs
        # shellcheck disable=SC2016 # The inner shell expands these.
        PATH=$PWD/bin:$PATH unshare --mount --pid --net --fork --kill-child --mount-proc bash -exc "
                $DROP_OTHER_MOUNTS"'
                findmnt -rn -t fuse.xoofs -o TARGET | tac | xargs -r umount --no-canonicalize --lazy
                mount -t tmpfs -o dev none .dev
                mknod -m 666 .dev/fuse c 10 229
                mount --bind .dev/fuse /dev/fuse
                nobody() { setpriv --reuid nobody --regid nogroup --clear-groups "$@"; }
                states() { xoofs status --json | jq -r "map(.state) | join(\",\")"; }
                mount_at() {
                        $as mkdir -p "$2"
                        $as xoofs init --kdf-memory 1 --kdf-passes 1 --password-file password "$1"
                        $as xoofs mount --password-file password "$1" "$2"
                }'$'\n'"$1" 3>&-
}

# From here on, xoofs, the mount helpers and as_user run without privilege. Root hands $SCRATCH to
# "nobody", who gets a /dev/fuse of its own in a private mount namespace, since the machine's may
# be closed to it. Only as_user sees the mounts made there. Make backing stores first.
use_ordinary_user() {
        ((EUID == 0)) || return 0
        mkdir "$SCRATCH/.dev"
        # The checkout may lie in a folder that the user cannot enter.
        cp "$XOOFS" "$SCRATCH/xoofs"
        XOOFS=$SCRATCH/xoofs
        chown -R nobody: "$SCRATCH"
        enter_namespace '
                mount -t tmpfs -o dev none .dev
                mknod -m 666 .dev/fuse c 10 229
                mount --bind .dev/fuse /dev/fuse' || return
        AS_USER+=(setpriv --reuid nobody --regid nogroup --clear-groups env "HOME=$SCRATCH")
}

# From here on, as_user sees copies of the system's folders that vanish with the test.
use_disposable_system() {
        require_root "to install a package"
        require_filesystem overlay
        mkdir layers
        # shellcheck disable=SC2016 # The inner shell expands these.
        enter_namespace '
                mount -t tmpfs none layers
                for folder in /usr /etc /var/lib /var/cache /var/log; do
                        layer=$PWD/layers$folder
                        mkdir -p "$layer/upper" "$layer/work"
                        mount -t overlay none "$folder" \
                                -o "lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work"
                done'
}

# as_stranger COMMAND...: runs a program as a user who owns nothing, not even the mount.
as_stranger() {
        setpriv --reuid 4242 --regid 4242 --clear-groups "$@"
}

# use_tmpfs SIZE: puts $VOL on a tmpfs of that size, mounted at $DISK.
use_tmpfs() {
        require_root "to mount a tmpfs"
        DISK=$SCRATCH/disk VOL=$SCRATCH/disk/vol
        mkdir "$DISK"
        mount -t tmpfs -o "size=$1,nr_inodes=0,mode=755" none "$DISK" && mkdir "$VOL"
}

# use_ext4 SIZE [MKFS-OPTION...]: puts $VOL on a new ext4 of that size, mounted at $DISK.
use_ext4() {
        require_root "to mount a disk image"
        [[ -e /dev/loop-control ]] || skip "needs loop devices"
        DISK=$SCRATCH/disk VOL=$SCRATCH/disk/vol
        mkdir "$DISK"
        truncate -s "$1" "$DISK.img"
        mkfs.ext4 -q -b 4096 -I 256 -m 0 "${@:2}" "$DISK.img" &&
                mount -o loop "$DISK.img" "$DISK" && mkdir "$VOL"
}
