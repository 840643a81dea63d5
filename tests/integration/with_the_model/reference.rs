//! Our vectors beside those of the model's reference implementation.
//!
//! `tests/reference/vectors.json` is what `benches/peers/embed.py f32` makes of `texts.json`, rounded.

use embedding::Model;

#[test]
#[ignore = "needs the model"]
fn the_vectors_are_those_of_sentence_transformers() {
    let texts: Vec<String> =
        serde_json::from_str(include_str!("../../reference/texts.json")).unwrap();
    let vectors: Vec<Vec<f32>> =
        serde_json::from_str(include_str!("../../reference/vectors.json")).unwrap();
    let model = Model::load(std::fs::File::open(super::installed()).unwrap()).unwrap();
    assert!(texts.len() == vectors.len() && texts.iter().any(|it| model.tokens(it).len() > 300));
    for (text, expected) in texts.iter().zip(vectors) {
        let cosine: f32 = model.embed(text).unwrap().iter().zip(expected).map(|(a, b)| a * b).sum();
        assert!(cosine > 0.999, "{cosine} for {text}");
    }
}
