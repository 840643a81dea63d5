# Sourced with $tools set: puts Node 24 or newer on the PATH, from conda-forge if none is there.

has_node() { node -e 'process.exit(parseInt(process.versions.node) >= 24 ? 0 : 1)' 2>/dev/null; }

has_node || PATH="$tools/node/bin:$PATH"
if ! has_node; then
    if ! command -v micromamba >/dev/null; then
        echo "Node 24 is needed. Install it, or install micromamba and it will be fetched." >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$tools/node" --channel conda-forge nodejs=24
    hash -r
fi
