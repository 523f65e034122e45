#!/usr/bin/env bats
# The Debian package, made from a clone that is gone by the time that it is used. It is unpacked
# rather than installed, so that the test leaves the machine as it was.
load ../helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    if [[ -e $SOURCE/.git ]]; then
        git clone --quiet "file://$SOURCE" clone
    else
        mkdir clone && tar -C "$SOURCE" --exclude=./build --exclude=./.tools -c . | tar -C clone -x
    fi
    # Not optimising halves the time that this takes.
    cmake -S clone -B clone/build -G Ninja -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=Debug
    cmake --build clone/build --target package
    cmake --install clone/build --prefix "$PWD/prefix"
    mv clone/build/poolproof_*.deb poolproof.deb
    rm -rf clone
    dpkg-deb --extract poolproof.deb root
}

@test "the package and the installed clone run from any folder" {
    for prefix in root/usr prefix; do
        run -0 "$BATS_FILE_TMPDIR/$prefix/bin/poolproof" run --no-explore \
            --filter 'thread_pool/wait/*' --filter 'cache/hits/*' --filter 'stream_pool/kinds/*' \
            --filter 'event_pool/order/finish*' --filter 'event_pool/model/programs*faults*'
        says "event_pool   conformant"
        [ -s reports/latest/report.html ]
    done
}

@test "its dependencies are the packages that hold the libraries that it needs" {
    local deb=$BATS_FILE_TMPDIR/poolproof.deb root=$BATS_FILE_TMPDIR/root library owner
    run -0 dpkg-deb --field "$deb" Depends
    find "$root" -type f -exec readelf -d {} + 2>/dev/null |
        sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | sort -u |
        grep -vxF -f <(find "$root" -printf '%f\n') >needed
    while read -r library; do
        owner=$(dpkg-query --search "*-linux-gnu/$library" | cut -d : -f 1)
        [[ " $output," =~ \ "$owner"[\ ,] ]]
    done <needed
    never_says cuda
    never_says nvidia
    apt-get install --simulate "$deb"
}
