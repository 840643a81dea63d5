# Sourced with $root set: installs mcpb under target/tools, unless it is there already.

tools=$root/target/tools
source "$root/.ci/node.sh"

if ! cmp -s "$root/packaging/package-lock.json" "$tools/mcpb/installed"; then
    mkdir -p "$tools/mcpb"
    cp "$root"/packaging/package{,-lock}.json "$tools/mcpb"
    npm ci --prefix "$tools/mcpb" --ignore-scripts --no-audit --no-fund >&2
    cp "$root/packaging/package-lock.json" "$tools/mcpb/installed"
fi
mcpb=$tools/mcpb/node_modules/.bin/mcpb
