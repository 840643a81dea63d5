# Sourced with $root set: installs the official clients under target/tools, unless they are there already.

tools=$root/target/tools
source "$root/.ci/node.sh"

# Node looks for packages beside a script, so the scripts are copied to where the packages are.
mkdir -p "$tools/clients"
cp "$root"/tests/clients/{*.ts,*.py,*.json} "$tools/clients"
if ! cmp -s "$root/tests/clients/package-lock.json" "$tools/clients/installed"; then
    npm ci --prefix "$tools/clients" --ignore-scripts --no-audit --no-fund
    cp "$root/tests/clients/package-lock.json" "$tools/clients/installed"
fi

if ! cmp -s "$root/tests/clients/requirements.txt" "$tools/python/installed"; then
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet --requirement "$root/tests/clients/requirements.txt"
    cp "$root/tests/clients/requirements.txt" "$tools/python/installed"
fi
