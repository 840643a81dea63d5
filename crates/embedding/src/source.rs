//! Where the model is published, and how to know its files.

pub const REPOSITORY: &str = "ibm-granite/granite-embedding-97m-multilingual-r2";
pub const REVISION: &str = "d0638e6c9b1f30388df3fd3187951b547c422883";

pub struct Published {
    pub name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

pub const WEIGHTS: Published = Published {
    name: "model.safetensors",
    bytes: 194_889_568,
    sha256: "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
};

pub const TOKENIZER: Published = Published {
    name: "tokenizer.json",
    bytes: 25_301_672,
    sha256: "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
};
