# shellcheck shell=bash
# Furnishes the scratch folder in which one page's commands run.

export PFMCOMPAT_FS_SOCKET=$PWD/pfmfs.socket XDG_RUNTIME_DIR=$PWD
pid='' mounted=''

ln -s "$BUILD_DIR" build
ln -s "$SOURCE_DIR"/{examples,tests} .
cp examples/count.c prog.c
cp examples/monitor.c .

# It has no run path, so it needs pfmrun to find a libpfm.so.3.
legacy=$(pkg-config --variable=legacy_prefix pfmcompat)
cc -I"$legacy/include" prog.c -L"$legacy/lib" -lpfm -o old-program

mkdir scripts
for script in bench demo lint; do
    printf '#!/bin/bash\nexec %q "$@"\n' "$SOURCE_DIR/scripts/$script" >"scripts/$script"
done
# This test runs under scripts/test, so that one only checks its arguments.
printf '#!/bin/bash\nexec %q "$@" --help\n' "$SOURCE_DIR/scripts/test" >scripts/test
chmod +x scripts/*

sudo() {
    echo "a block that needs root must be marked 'not run'" >&2
    return 1
}

# Which events are refused depends on the machine.
pfminfo() {
    command pfminfo "$@" || [[ $? == 1 && ${1-} == explain ]]
}

need_mount() {
    [[ -z $mounted ]] || return 0
    mkdir "$1"
    pfmfs "$1"
    mounted=$1
}

end_target() {
    [[ -z $pid ]] || kill "$pid"
    pid=
}

start_target() {
    end_target
    python3 -c 'while True: b"x" * (40 << 20)' &
    pid=$!
}

# A drain file streams until its target exits.
cat() {
    [[ ${1-} != *drain ]] || end_target
    command cat "$@"
}

clean_up() {
    end_target
    [[ -z $mounted ]] || fusermount3 -uz "$mounted"
}
trap clean_up EXIT
