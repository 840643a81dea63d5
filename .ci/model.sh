# Sourced with $tools set.

from_source() { sed -n "s/^pub const $1: &str = \"\(.*\)\";/\1/p" crates/embedding/src/source.rs; }
model_repository=$(from_source REPOSITORY)
model_revision=$(from_source REVISION)

# Installs the model with the binary $1, and fetches its published files for the tests of doing so.
fetch_model() {
    XDG_CACHE_HOME=$tools/model/cache XDG_DATA_HOME=$tools/model/data "$1" model fetch
    mkdir -p "$tools/model/published"
    for name in model.safetensors tokenizer.json; do
        [[ -f $tools/model/published/$name ]] && continue
        curl --fail --silent --show-error --location --retry 3 --output "$tools/model/part" \
            "${HF_ENDPOINT:-https://huggingface.co}/$model_repository/resolve/$model_revision/$name"
        mv "$tools/model/part" "$tools/model/published/$name"
    done
}
