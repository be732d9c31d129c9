# shellcheck shell=bash
# Unpacks a cross compiler, an arm64 kernel and arm64 libraries from this machine's apt sources.
# Nothing is installed and no rights are needed. Installing the cross compiler would remove
# gcc-multilib, which the i386 tests need.

guest_libraries=(libc6 libgcc-s1 libpfm4 libcmocka0 libjson-c5)
guest_headers=(libc6-dev linux-libc-dev libpfm4-dev libcmocka-dev libjson-c-dev libpapi-dev)

# apt_for ARCHITECTURE TOOL ARGUMENT...: with private lists, so that dpkg's architectures stay.
apt_for() {
    local state=$PWD/apt-$1
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    touch "$state/status"
    "$2" -o Dir::State::Lists="$state/lists" -o Dir::State::status="$state/status" \
        -o Dir::Cache="$state" -o APT::Architecture="$1" -o APT::Architectures="$1" \
        -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -q "${@:3}"
}

# dependency_of ARCHITECTURE PACKAGE PATTERN: package names that carry a version change with it.
dependency_of() {
    apt_for "$1" apt-cache depends "$2" |
        awk -v pattern="$3" '/Depends:/ && $2 ~ pattern && !found++ { print $2 } END { exit !found }'
}

# unpack ARCHITECTURE DIRECTORY PACKAGE...
unpack() {
    local package
    apt_for "$1" apt-get download "${@:3}" || return
    for package in ./*.deb; do
        dpkg-deb -x "$package" "$2" && rm "$package" || return
    done
}

unpack_compiler() {
    local gcc version
    gcc=$(dependency_of amd64 gcc-aarch64-linux-gnu '^gcc-[0-9]+-aarch64') || return
    version=${gcc//[^0-9-]/}
    version=${version#-}
    version=${version%%-*}
    unpack amd64 compiler "$gcc" "cpp-$version-aarch64-linux-gnu" binutils-aarch64-linux-gnu \
        "libgcc-$version-dev-arm64-cross" libgcc-s1-arm64-cross || return
    ln -s "aarch64-linux-gnu-gcc-$version" compiler/usr/bin/aarch64-linux-gnu-gcc
}

unpack_guest() {
    local kernel papi link
    kernel=$(dependency_of arm64 linux-image-cloud-arm64 '^linux-image') &&
        papi=$(dependency_of arm64 libpapi-dev '^libpapi') &&
        unpack arm64 kernel "$kernel" &&
        mv kernel/boot/vmlinuz-* vmlinuz &&
        unpack arm64 sysroot busybox-static "$papi" "${guest_libraries[@]}" "${guest_headers[@]}" ||
        return
    # Absolute links would lead out of the sysroot.
    while read -r link; do
        ln -sfnr "sysroot$(readlink "$link")" "$link"
    done < <(find sysroot -lname '/*')
}

# The tools find their own libraries through a wrapper each.
write_wrappers() {
    local tool
    mkdir bin
    cat >bin/wrapper <<'END'
#!/bin/sh
compiler=$(dirname "$0")/../compiler/usr
LD_LIBRARY_PATH=$compiler/lib/x86_64-linux-gnu exec "$compiler/bin/aarch64-linux-gnu-${0##*/}" "$@"
END
    chmod +x bin/wrapper
    for tool in gcc ar ld nm objcopy objdump strip; do
        ln -s wrapper "bin/$tool"
    done
}

# write_cross_file FINAL_DIRECTORY
write_cross_file() {
    cat >cross.ini <<END
[constants]
top = '$1'

[binaries]
c = [top / 'bin/gcc', '--sysroot=' + top / 'sysroot']
ar = top / 'bin/ar'
ld = top / 'bin/ld'
nm = top / 'bin/nm'
objcopy = top / 'bin/objcopy'
strip = top / 'bin/strip'
pkgconfig = 'pkg-config'

[properties]
sys_root = top / 'sysroot'
pkg_config_libdir = top / 'sysroot/usr/lib/aarch64-linux-gnu/pkgconfig'

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'cortex-a57'
endian = 'little'
END
}

# make_toolchain DIRECTORY: it appears whole or not at all.
make_toolchain() (
    work=$(mktemp -d "$1.XXXXXX") || exit
    trap 'rm -rf "$work"' EXIT
    cd "$work" || exit
    # A source that has no arm64, or is out of reach, is no failure unless a package is missing.
    apt_for amd64 apt-get update
    apt_for arm64 apt-get update
    unpack_compiler && unpack_guest && write_wrappers && write_cross_file "$1" &&
        rm -rf apt-* kernel && chmod 755 . && mv -T "$work" "$1"
)
