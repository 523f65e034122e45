# shellcheck shell=bash
# What the scripts share: installing what is missing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

product_packages=(build-essential cmake ninja-build pkgconf liblua5.4-dev libhwloc-dev libjansson-dev
    libglib2.0-dev libxml2-dev libdw-dev libxxhash-dev)
# The same on RHEL 9 and its kin.
product_rpms=(gcc gcc-c++ cmake ninja-build pkgconf-pkg-config lua-devel hwloc-devel jansson-devel
    glib2-devel libxml2-devel elfutils-devel xxhash-devel)
# A build does without these. Ubuntu 22.04 has no libze-dev.
optional_packages=(libze-dev libpthreadpool-dev libcunit1-dev bats)
# shellcheck disable=SC2034 # for the scripts that source this file
build_packages=("${product_packages[@]}" "${optional_packages[@]}")
# shellcheck disable=SC2034
test_packages=(clang gdb jq libgoogle-perftools-dev libgtest-dev libjemalloc-dev libmimalloc-dev libtbb-dev
    libxml2-utils lua5.4 man-db procps)
# shellcheck disable=SC2034
slow_test_packages=(chromium file git iproute2 munge patchelf slurm-wlm)
# shellcheck disable=SC2034
peer_packages=(libeigen3-dev libomp-dev libtbb-dev liburcu-dev)
cuda_version=13.0.96
cuda_packages=("cuda-cudart-dev_linux-64=$cuda_version" cuda-crt-dev_linux-64=13.0.88)

step() {
    printf '== %s\n' "$*" >&2
}

# Ends with the exit code that poolproof itself gives for a wrong set-up.
give_up() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 2
}

# Prints the comment at the top of the calling script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# as_root COMMAND...
as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

need_root_for() {
    ((EUID == 0)) || command -v sudo >/dev/null || give_up "there is no sudo; as root, install: $*"
    step "Installing $*"
}

# install_packages NAME...: installs those of Debian's packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        step "There is no apt here. Install this system's equivalents of: $*"
        return
    fi
    local package missing=()
    for package; do
        # shellcheck disable=SC2016 # the field is dpkg-query's
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    need_root_for "${missing[@]}"
    { as_root apt-get -qq update &&
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get -qq install --no-install-recommends "${missing[@]}"; } >&2 ||
        give_up "apt could not install ${missing[*]}"
}

# install_rpms NAME...: several are in the repository CodeReady Builder, which is off by default.
install_rpms() {
    local package missing=() builder
    for package; do
        rpm --quiet --query --whatprovides "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    need_root_for "${missing[@]}"
    builder=$(as_root dnf --quiet repolist --all |
        awk '!found && $1 ~ /^crb$|codeready.builder/ && $1 !~ /debug|source|eus/ { print $1; found = 1 }')
    as_root dnf --assumeyes --quiet install ${builder:+"--enablerepo=$builder"} "${missing[@]}" >&2 ||
        give_up "dnf could not install ${missing[*]}"
}

# Whether apt has the package, or has no lists yet by which to tell.
apt_may_have() {
    apt-cache show "$1" 2>/dev/null | grep '^Version:' >/dev/null || [[ -z $(apt-get indextargets) ]]
}

install_for_build() {
    if ! command -v apt-get >/dev/null && command -v dnf >/dev/null; then
        install_rpms "${product_rpms[@]}"
        return
    fi
    install_packages "${product_packages[@]}"
    command -v apt-get >/dev/null || return 0
    local package offered=()
    for package in "${optional_packages[@]}"; do
        if apt_may_have "$package"; then
            offered+=("$package")
        else
            step "This system has no $package, so what needs it is left out."
        fi
    done
    # In a subshell, since giving up on these is not giving up on the build.
    (install_packages "${offered[@]}") || true
}

# install_conda FOLDER ARGUMENT...: makes .tools/FOLDER from conda-forge's packages, unless it already
# holds the same ones.
install_conda() {
    local prefix=$root/.tools/$1 installer
    shift
    [[ $(cat "$prefix/.installed" 2>/dev/null) != "$*" ]] || return 0
    installer=$(command -v micromamba || command -v mamba || command -v conda) ||
        give_up "installing $* from conda-forge needs micromamba, mamba or conda on the PATH"
    step "Installing $* from conda-forge"
    rm -rf "$prefix"
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
        "$@" >&2 || give_up "could not install $* from conda-forge"
    echo "$*" >"$prefix/.installed"
}

# name_licences FOLDER...: conda-forge marks with LicenseRef those that are not on the SPDX list.
name_licences() {
    local folder
    install_packages jq
    for folder; do
        [[ -d $root/.tools/$folder/conda-meta ]] || continue
        jq -r 'select(.license | contains("LicenseRef")) |
            "Not an open licence: \(.name) \(.version) is under \(.license)"' \
            "$root/.tools/$folder"/conda-meta/*.json
    done
}

cuda_headers_from_conda() {
    command -v micromamba mamba conda >/dev/null || return
    install_conda cuda --no-deps "${cuda_packages[@]}"
    name_licences cuda >&2
}

# They go where conda-forge's would, so that a build folder outlasts their replacement by those.
cuda_headers_from_pip() {
    local prefix=$root/.tools/cuda wheel=nvidia-cuda-runtime
    python3 -m pip --version &>/dev/null || install_packages python3-pip
    step "Installing $wheel $cuda_version from PyPI"
    rm -rf "$prefix"
    python3 -m pip install --quiet --disable-pip-version-check --retries 1 --no-deps \
        --only-binary :all: --target "$prefix/wheel" "$wheel==$cuda_version" >&2 &&
        mkdir -p "$prefix/targets/x86_64-linux" &&
        mv "$prefix"/wheel/nvidia/*/include "$prefix/targets/x86_64-linux/" || return
    rm -rf "$prefix/wheel"
    echo "Not an open licence: $wheel $cuda_version is under NVIDIA's End User License Agreement" >&2
}

# lacks_cuda_headers PRESET: whether that build looked for cuda.h and found none.
lacks_cuda_headers() {
    local cache
    cache=$(build_folder "$1")/CMakeCache.txt
    grep -q '^POOLPROOF_CUDA_INCLUDE:.*NOTFOUND$' "$cache" &&
        ! grep -qiE '^POOLPROOF_CUDA:[a-z]*=(off|no|n|false|0|)$' "$cache"
}

# make_fresh_folder DIR: refuses one in use, where an earlier report could stand in for a missing one.
make_fresh_folder() {
    [[ ! -e $1 || -z $(ls -A -- "$1") ]] || give_up "$1 is not empty"
    mkdir -p -- "$1" || give_up "cannot make $1"
}

# build_folder PRESET: where CMakePresets.json builds it.
build_folder() {
    if [[ $1 == default ]]; then echo "$root/build"; else echo "$root/build/$1"; fi
}

configure() {
    (cd "$root" && cmake --preset "$1" --log-level=WARNING >/dev/null) ||
        give_up "could not configure the $1 build"
}

# build PRESET [TARGET]
build() {
    step "Building ($1)"
    install_for_build
    configure "$1"
    # In subshells, since giving up on the headers is not giving up on the build.
    if lacks_cuda_headers "$1" && { (cuda_headers_from_conda) || (cuda_headers_from_pip); }; then
        configure "$1"
    fi
    if lacks_cuda_headers "$1"; then
        step "There is no cuda.h, and it could not be fetched, so nothing will be tested on CUDA." \
            "Install CUDA Toolkit 12 or later, or set CUDA_HOME to where it is."
    fi
    cmake --build "$(build_folder "$1")" --target "${2:-all}" >&2 || give_up "the $1 build failed"
}
