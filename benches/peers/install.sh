#!/usr/bin/env bash
# Installs the peers that the benchmark compares with, under target/tools.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/target/tools
source .ci/node.sh

from_npm() {
    npm install --prefix "$tools/$1" --save-exact --ignore-scripts --no-audit --no-fund "$2"
    ln -sf "$(node -p process.execPath)" "$tools/$1/node"
}

# Keyword search needs none of the install scripts, which set up qmd's model runtime.
from_npm qmd @tobilu/qmd@2.8.3
from_npm reference @modelcontextprotocol/server-filesystem@2.3.0
cargo install --locked --root "$tools/rust-mcp-filesystem" rust-mcp-filesystem@0.4.5
cargo install --locked --root "$tools/turbovault" turbovault@4.0.1

cargo build --release --locked
XDG_DATA_HOME=$tools/model/data "${CARGO_TARGET_DIR:-target}/release/ringfence" model fetch
python3 -m venv "$tools/torch"
"$tools/torch/bin/pip" install --quiet sentence-transformers onnxruntime onnxscript
source .ci/model.sh
"$tools/torch/bin/hf" download "$model_repository" --revision "$model_revision" --local-dir "$tools/torch/model"

command -v rg >/dev/null || echo "Install ripgrep (rg) too: it is the floor of the searches." >&2
