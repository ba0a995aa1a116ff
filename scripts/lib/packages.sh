# shellcheck shell=bash
# The Debian packages that Sluice needs, and the one function that installs what is missing.

# Debian 12's default Boost is too old, but it carries 1.81 under that name.
boost_release() {
  if grep -q '^VERSION_ID="12"' /etc/os-release; then echo 1.81; fi
}

build_packages() {
  local boost
  boost=$(boost_release)
  echo g++ cmake ninja-build ccache pkgconf protobuf-compiler libprotobuf-dev libabsl-dev libssl-dev libxxhash-dev \
    libmimalloc-dev libsodium-dev libfmt-dev libspdlog-dev libcli11-dev libtomlplusplus-dev libhiredis-dev libpq-dev \
    libcurl4-openssl-dev "libboost$boost-dev" "libboost-json$boost-dev" "libboost-url$boost-dev"
  command -v npm >/dev/null || echo nodejs npm
}

test_packages() {
  echo libgtest-dev libgmock-dev redis-server
  python3 -c 'import ensurepip' 2>/dev/null || echo python3 python3-venv
}

slow_test_packages() {
  echo git faketime
  command -v mvn >/dev/null || echo maven
  command -v javac >/dev/null || echo default-jdk-headless
  echo php-cli php-async-aws-sqs php-async-aws-sns
}

lint_packages() {
  echo clang-format-19 clang-tidy-22 shellcheck libbenchmark-dev
}

update_package_lists() {
  if ((EUID == 0)); then apt-get update -qq >&2; else sudo apt-get update -qq >&2; fi
}

# Takes package names, as separate arguments or in space-separated lists.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. Sluice needs the equivalents of: $*" >&2
    return
  fi
  local missing=() package
  # shellcheck disable=SC2048
  for package in $*; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  update_package_lists
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Debian's package would create a database and start it as a service. Our scripts start their own.
install_postgresql() {
  compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null && return
  install_packages postgresql-common
  command -v apt-get >/dev/null || return 0
  local as_root=() setting=/etc/postgresql-common/createcluster.d/sluice.conf
  ((EUID == 0)) || as_root=(sudo)
  echo 'create_main_cluster = false' | "${as_root[@]}" install -D -m 644 /dev/stdin "$setting"
  install_packages postgresql
  "${as_root[@]}" rm "$setting"
}

# Installs packages of conda-forge in the folder $1, unless they are already there. The installer is conda's own library.
install_conda_packages() (
  # Another test's worker may want the same, or be installing the installer.
  mkdir -p build/slow && exec 9>build/slow/conda.lock && flock 9 || return
  [[ -e $1/installed ]] && return
  install_python_environment build/slow/conda scripts/lib/conda-requirements.txt &&
    build/slow/conda/bin/python scripts/lib/conda_install.py "$@" &&
    touch "$1/installed"
)

# Installs conda-forge's newest PostgreSQL under build/, and prints the folder of its programs.
install_newest_postgresql() {
  local prefix=$PWD/build/newest-postgresql
  install_conda_packages "$prefix" postgresql >&2 && echo "$prefix/bin"
}

# Unpacks the program at the path $2 of the package $1 into build/venv/bin, as installing it would start a service.
# With a third argument, it also installs the packages that this one depends on.
unpack_program() {
  local as_root=() scratch
  ((EUID == 0)) || as_root=(sudo)
  apt-cache show "$1" >/dev/null 2>&1 || update_package_lists
  scratch=$(mktemp -d)
  (cd "$scratch" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1")
  if (($# > 2)); then
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get satisfy -y -qq --no-install-recommends \
      "$(dpkg-deb --field "$scratch"/*.deb Depends)" >/dev/null
  fi
  dpkg-deb --extract "$scratch"/*.deb "$scratch"
  install "$scratch/$2" build/venv/bin/
  rm -r "$scratch"
}

# Debian 12 has it only in the package of Prometheus itself.
install_promtool() {
  command -v promtool >/dev/null || [[ -x build/venv/bin/promtool ]] && return
  local package=promtool
  grep -q '^VERSION_ID="12"' /etc/os-release && package=prometheus
  unpack_program "$package" usr/bin/promtool
}

install_pgbouncer() {
  PATH=build/venv/bin:$PATH:/usr/sbin pgbouncer --version >/dev/null 2>&1 ||
    unpack_program pgbouncer usr/sbin/pgbouncer with-dependencies
}

# nginx needs no library that the build does not, and its other dependencies would start a service.
install_proxies() {
  build/venv/bin/nginx -v >/dev/null 2>&1 || unpack_program nginx usr/sbin/nginx
  build/venv/bin/haproxy -v >/dev/null 2>&1 || unpack_program haproxy usr/sbin/haproxy with-dependencies
}

# Makes a Python environment at $1 from the requirements file $2, unless it is already up to date.
install_python_environment() {
  cmp -s "$2" "$1/requirements.txt" && return
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$2"
  cp "$2" "$1/requirements.txt"
}

# Installs the packages of the lock file in the folder $1, unless they are already there.
install_node_packages() {
  cmp -s "$1/package-lock.json" "$1/node_modules/.installed-lock.json" && return
  (cd "$1" && npm ci --ignore-scripts --loglevel=error >&2)
  cp "$1/package-lock.json" "$1/node_modules/.installed-lock.json"
}

install_client_libraries() {
  install_python_environment build/venv tests/requirements.txt
  install_python_environment build/venv/query-era tests/requirements-query.txt
  install_node_packages .
}
