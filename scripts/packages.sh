# The Debian 12 packages that each script needs, and how to get the missing ones. Sourced, not run.

# Debian 12's own GCC and CMake are too old; docs/install.md says where to get newer ones.
build_packages=(ninja-build libboost1.81-dev libcli11-dev nlohmann-json3-dev libeigen3-dev libfmt-dev
  libtbb-dev libarchive-dev libhiredis-dev libjs-chart.js libkainjow-mustache-dev libxxhash-dev liblzf-dev
  libisal-dev libsodium-dev)

# redis-tools holds a whole Redis 7.0 server, and starts no service.
test_packages=(doctest-dev redis-tools python3 parallel zstd xz-utils)

install_missing() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Configures build/ with the given CMake options, keeping its generator if it already has one.
configure() {
  local generator=(-G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
  [[ ! -f build/CMakeCache.txt ]] || generator=()
  cmake -S . -B build "${generator[@]}" --log-level=WARNING "$@"
}
