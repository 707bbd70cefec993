# shellcheck shell=sh
# What the scripts share: installing what is missing, and building. Each sets `root` first.

: "${root:?}"
build=${GIBBSITE_BUILD:-$root/build}
venv=$root/.venv

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

# Whether a program that includes the header $1 compiles, with any further flags.
compiles() {
    header=$1
    shift
    printf '#include <%s>\nint main(void) { return 0; }\n' "$header" |
        ${CC:-cc} "$@" -fsyntax-only -x c -
}

is_met() {
    case $1 in
    compiler) compiles stdio.h ;;
    zlib | libpng | libjpeg | jansson | libutf8proc | cmocka) pkg-config --exists "$1" ;;
    simde) compiles simde/simde-common.h ;;
    # The tests of faults need Linux's tracer, and glibc's sources of locales.
    strace) [ "$(uname)" != Linux ] || has strace ;;
    locales) ! getconf GNU_LIBC_VERSION || [ -f /usr/share/i18n/locales/tr_TR ] ;;
    pocl) [ "$(uname)" != Linux ] || ls /etc/OpenCL/vendors/pocl* ;;
    mpi) has mpirun && has mpicc ;;
    python) python3 -c 'import ensurepip, venv' ;;
    *) has "$1" ;;
    esac >/dev/null 2>&1
}

unmet() {
    for need in "$@"; do
        is_met "$need" || printf '%s ' "$need"
    done
}

package_manager() {
    for manager in apt-get dnf pacman zypper apk brew; do
        if has $manager; then
            echo $manager
            return
        fi
    done
}

# The packages by which the manager $1 meets the needs $2.
packages() {
    awk -v manager="$1" -v needs=" $2 " '
        $1 == "need" { for (i = 2; i <= NF; i++) if ($i == manager) column = i }
        index(needs, " " $1 " ") && $column != "-" && !seen[$column]++ { printf " %s", $column }
    ' "$root/scripts/packages.txt"
}

# The command by which the manager $1 meets the needs $2, with $3 to gain the rights.
install_command() {
    list=$(packages "$1" "$2")
    case $1 in
    apt-get) echo "${3}apt-get update; ${3}apt-get install -y --no-install-recommends$list" ;;
    dnf) echo "${3}dnf install -y$list" ;;
    pacman) echo "${3}pacman -S --needed --noconfirm$list" ;;
    zypper) echo "${3}zypper --non-interactive install$list" ;;
    apk) echo "${3}apk add$list" ;;
    brew) echo "brew install$list" ;;
    esac
}

# Whether sudo can work here: it needs no password, or there is a terminal to type one at.
can_sudo() {
    has sudo && { [ -t 0 ] || sudo -n true 2>/dev/null; }
}

# Installs whichever of the needs in packages.txt are not met, or says how to and exits.
require() {
    missing=$(unmet "$@")
    [ -n "$missing" ] || return 0

    manager=$(package_manager)
    [ -n "$manager" ] || fail "Install these with your package manager, and run this again: $missing"

    sudo='sudo '
    [ "$(id -u)" != 0 ] || sudo=
    install=$(install_command "$manager" "$missing" "$sudo")

    if [ -z "$sudo" ] || [ "$manager" = brew ] || can_sudo; then
        echo "Installing what is missing: $install" >&2
        DEBIAN_FRONTEND=noninteractive sh -c "$install" >&2 || true
        missing=$(unmet "$@")
    fi
    [ -z "$missing" ] ||
        fail "Still missing: $missing" "Run this command, and then the script again:" "  $install"
}

require_build_tools() {
    require compiler cmake ninja pkg-config zlib libpng libjpeg jansson libutf8proc "$@"
}

# Installs the Python packages that the file $1 lists into .venv, once for each change to it.
require_python_packages() {
    stamp=$venv/installed-$(cksum <"$1" | cut -d ' ' -f 1)
    "$venv/bin/python" -m pip --version >/dev/null 2>&1 || python3 -m venv --clear "$venv"
    [ ! -f "$stamp" ] || return 0

    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$1"
    touch "$stamp"
}

# Configures with the given flags. A folder that is configured already keeps its generator.
configure() {
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$build" --log-level=WARNING "$@"
}
