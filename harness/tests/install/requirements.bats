#!/usr/bin/env bats
# Systems that lack what Debian 12 has. Nothing is installed here: the package managers are fakes.
# shellcheck disable=SC2016 # the fakes expand their own arguments
load ../helpers

fake() {
    mkdir -p bin && printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"
}

install_for_build() {
    fake sudo 'exec "$@"'
    for program in awk bash dirname env grep; do
        ln -s "$(type -P $program)" bin/
    done
    PATH=$PWD/bin bash -euo pipefail -c "source '$SOURCE/scripts/lib/setup.sh' && install_for_build"
}

@test "with dnf, the missing packages are asked for by their names there" {
    fake rpm 'case $* in *lua-devel | *xxhash-devel) exit 1 ;; esac'
    fake dnf 'case $* in *repolist*) echo "crb-debug off" && echo "crb off" ;; *) echo "dnf $*" ;; esac'
    run -0 install_for_build
    says "install --enablerepo=crb lua-devel xxhash-devel"
}

@test "where apt has no Level Zero, the rest is installed" {
    fake dpkg-query 'exit 1'
    fake apt-cache 'case $* in *libze-dev) exit 100 ;; *) echo "Version: 1" ;; esac'
    fake apt-get 'case $* in *libze-dev*) exit 100 ;; *) echo "apt-get $*" ;; esac'
    run -0 install_for_build
    says "no libze-dev"
    says "--no-install-recommends libpthreadpool-dev"
}

@test "the build configures with neither Level Zero nor CUDA" {
    run -0 cmake -S "$SOURCE" -B build -G Ninja -DPOOLPROOF_LEVEL_ZERO=OFF -DPOOLPROOF_CUDA=OFF
    says "Building without Level Zero"
    run -0 ninja -C build -t commands product
    says "level_zero_descriptor.c"
    never_says "ze_loader"
    never_says "device/level_zero.c"
}
