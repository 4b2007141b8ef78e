# shellcheck shell=bash
# Sourced after setup.sh: builds the outside test suites from crates.io, into the cache.

declare -gA CRATE_VERSION=([pjdfstest]=0.2.2 [fsx]=0.3.2)
OLDEST_RUST=1.85

is_new_enough() {
        printf '%s\n' "$OLDEST_RUST" "$1" | sort -C -V
}

have_cargo() {
        local version
        read -r _ version _ < <(cargo --version 2>/dev/null) && is_new_enough "$version"
}

# Debian 13's cargo will do. Debian 12 has a newer one as cargo-web, Ubuntu under its version.
need_cargo() {
        local name version
        have_cargo && return
        PATH=/usr/lib/rust-$OLDEST_RUST/bin:$HOME/.cargo/bin:$PATH
        hash -r
        have_cargo && return

        update_package_lists
        for name in cargo cargo-web "cargo-$OLDEST_RUST"; do
                version=$(LC_ALL=C apt-cache policy "$name" | awk '$1 == "Candidate:" { print $2; exit }')
                if [[ $version == [0-9]* ]] && is_new_enough "$version"; then
                        need_packages "$name" ca-certificates
                        hash -r
                        return
                fi
        done
        die "pjdfstest and fsx need Rust $OLDEST_RUST or newer; install it with rustup"
}

# crate_program NAME: prints where the program is, once built.
crate_program() {
        echo "$CACHE/$1-${CRATE_VERSION[$1]}/bin/$1"
}

need_crate() {
        local program
        program=$(crate_program "$1")
        [[ -x $program ]] && return
        need_cargo
        echo "Building $1 ${CRATE_VERSION[$1]}" >&2
        # Both spend their time in system calls, so optimising them would cost more than it saves.
        CARGO_PROFILE_RELEASE_OPT_LEVEL=0 cargo install --quiet --locked \
                --version "${CRATE_VERSION[$1]}" --root "${program%/bin/*}" "$1"
}
