#!/usr/bin/env bash
# Installs the peers that the benchmark compares with, under target/tools.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/target/tools
source .ci/node.sh

# Keyword search needs none of the install scripts, which set up qmd's model runtime.
npm install --prefix "$tools/qmd" --save-exact --ignore-scripts --no-audit --no-fund @tobilu/qmd@2.8.3
ln -sf "$(node -p process.execPath)" "$tools/qmd/node"
