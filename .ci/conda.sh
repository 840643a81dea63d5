# Sourced with $tools set.

# conda_tool NAME PACKAGE...: installs conda-forge packages in $tools/NAME, unless they are there already.
conda_tool() {
    local prefix=$tools/$1
    shift
    [[ $(cat "$prefix/installed" 2>/dev/null) == "$*" ]] && return
    if ! command -v micromamba >/dev/null; then
        echo "Install micromamba: it fetches $*." >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
    echo "$*" >"$prefix/installed"
}
