# shellcheck shell=bash
# What scripts/demo, scripts/test and scripts/bench need before they start.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
# shellcheck disable=SC2034 # for the scripts that source this one
build=$(realpath -m "${BUILD_DIR:-build}")

# Keeps our contexts out of a pfmfs that the user is running.
export PFMCOMPAT_FS_SOCKET=off

# Without dpkg-dev, meson installs into lib64, where neither pkg-config nor the loader looks.
build_packages=(gcc g++ libc6-dev binutils dpkg-dev meson ninja-build pkg-config libpfm4-dev
    libdw-dev libelf-dev libjson-c-dev libfuse3-dev fuse3 scdoc)
# The build makes the i386 part of pfmrun only if it finds this compiler.
[[ $(uname -m) != x86_64 ]] || build_packages+=(gcc-multilib)

# shellcheck disable=SC2034 # for scripts/test and tests/lab/run
x86_lab_packages=(libcmocka-dev make patch libglib2.0-dev libpixman-1-dev zlib1g-dev libattr1-dev
    libcap-ng-dev python3-venv qemu-system-data seabios cpio kmod xz-utils zstd)
# shellcheck disable=SC2034 # likewise
arm64_lab_packages=(qemu-system-arm cpio)

die() {
    printf '%s\n' "$@" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "There is no sudo here. Run this as root, then try again:" "    $*"
    fi
}

# Installs those of the build's packages, and of the ones named, that are missing.
install_packages() {
    local package installed missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. Install the like of: ${build_packages[*]} $*" >&2
        return
    fi
    installed=$(dpkg-query -W -f '<${Package} ${db:Status-Status}>' "${build_packages[@]}" "$@" \
        2>/dev/null) || true
    for package in "${build_packages[@]}" "$@"; do
        [[ $installed == *"<$package installed>"* ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    echo "Installing ${missing[*]}" >&2
    # The update fails if any one source is out of reach, which need not matter.
    local install="apt-get install -qq --no-remove --no-install-recommends ${missing[*]}"
    as_root env DEBIAN_FRONTEND=noninteractive sh -c "apt-get update -qq; $install" >/dev/null ||
        die "Could not install: ${missing[*]}"
}

# Without this link, which systemd makes at the first boot, an ordinary user cannot unmount /pfm.
require_mtab() {
    [[ -e /etc/mtab || -L /etc/mtab ]] && return
    echo "Linking /etc/mtab to /proc/self/mounts, since fusermount3 needs it" >&2
    as_root ln -s ../proc/self/mounts /etc/mtab
}

# Debian and Ubuntu deny perf_event to ordinary users. Changing that is the user's decision.
require_perf_event() {
    local level answer remedy=(sysctl kernel.perf_event_paranoid=2)
    level=$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null) ||
        die "This kernel has no perf_event, which pfmcompat runs on."
    ((EUID != 0 && level > 2)) || return 0

    echo "kernel.perf_event_paranoid is $level, so only root may count events." >&2
    echo "At 2, every user may measure their own programs, until the next reboot." >&2
    if [[ -t 0 ]] && read -rp "Run 'sudo ${remedy[*]}' now? [y/N] " answer &&
        [[ ${answer,,} =~ ^y(es)?$ ]]; then
        as_root env PATH="$PATH:/usr/sbin:/sbin" "${remedy[@]}"
    else
        die "Run this, then try again:" "    sudo ${remedy[*]}"
    fi
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
}

# configure DIRECTORY [MESON_OPTION]...
configure() {
    local again=()
    [[ ! -f $1/build.ninja ]] || again=(--reconfigure)
    quietly meson setup "${again[@]}" "$@"
}
