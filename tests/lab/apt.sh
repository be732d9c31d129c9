# shellcheck shell=bash
# Downloads from this machine's apt sources into the current directory. Nothing is installed, and
# no rights are needed.

# apt_for ARCHITECTURE TOOL ARGUMENT...: with private lists, so that dpkg's architectures stay.
apt_for() {
    local state=$PWD/apt-$1
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    touch "$state/status"
    "$2" -o Dir::State::Lists="$state/lists" -o Dir::State::status="$state/status" \
        -o Dir::Cache="$state" -o APT::Architecture="$1" -o APT::Architectures="$1" \
        -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -q "${@:3}"
}

# update_lists ARCHITECTURE: a source that is out of reach is no failure until a package is missed.
update_lists() {
    apt_for "$1" apt-get update || true
}

# dependency_of ARCHITECTURE PACKAGE PATTERN: package names that carry a version change with it.
dependency_of() {
    apt_for "$1" apt-cache depends "$2" |
        awk -v pattern="$3" '/Depends:/ && $2 ~ pattern && !found++ { print $2 } END { exit !found }'
}

# unpack ARCHITECTURE DIRECTORY PACKAGE...
unpack() {
    local package folder
    apt_for "$1" apt-get download "${@:3}"
    for package in ./*.deb; do
        dpkg-deb -x "$package" "$2"
        rm "$package"
    done
    # From Debian 13 on, packages put everything under /usr and rely on these links.
    for folder in bin lib; do
        [[ -e $2/$folder || ! -d $2/usr/$folder ]] || ln -s "usr/$folder" "$2/$folder"
    done
}

# unpack_source PACKAGE DIRECTORY: few machines list deb-src, so each binary source serves as one.
unpack_source() {
    local only=(-o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-)
    # shellcheck disable=SC2016 # apt's own fields
    apt_for amd64 apt-get indextargets --no-release-info \
        --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' \
        'Component: main' | sort -u >sources.list
    apt_for amd64 apt-get "${only[@]}" update || true
    apt_for amd64 apt-get "${only[@]}" source --download-only "$1"
    dpkg-source --no-check --no-copy -x "$1"_*.dsc "$2"
}
