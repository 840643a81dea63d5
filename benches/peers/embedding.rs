//! The `embedding` suite: making vectors, beside the same model on PyTorch and on ONNX Runtime.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use embedding::Model;

use crate::corpus::Corpus;
use crate::measure::run_to_end;
use crate::servers;

/// The first is the reference for the cosines.
const PEERS: [(&str, &str); 4] = [
    ("f32", "sentence-transformers on PyTorch, f32"),
    ("bf16", "The same, bf16"),
    ("onnx", "ONNX Runtime, f32"),
    ("onnx-int8", "ONNX Runtime, int8"),
];
/// A note of this size is one passage, so that all read the same text.
const NOTE_BYTES: usize = 1400;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of notes, whose openings are the passages
    dir: PathBuf,
    #[arg(long, default_value_t = 300)]
    passages: usize,
}

#[derive(serde::Deserialize)]
struct Made {
    seconds: f64,
    vectors: Vec<Vec<f32>>,
}

pub fn run(args: &Args) -> Result<()> {
    let (corpus, home) = (Corpus::read(&args.dir)?, servers::scratch_folder()?);
    let opening =
        |(_, text): &(_, String)| text[..text.floor_char_boundary(NOTE_BYTES)].trim().to_owned();
    let texts = Vec::from_iter(corpus.notes.iter().take(args.passages).map(opening));
    let vault = home.path().join("vault");
    fs::create_dir(&vault)?;
    for (number, text) in texts.iter().enumerate() {
        fs::write(vault.join(format!("{number}.md")), text)?;
    }
    let mut index = servers::with_model(home.path())?;
    let start = Instant::now();
    run_to_end(index.arg("index").arg(&vault))?;
    let seconds = start.elapsed().as_secs_f64();

    let file = servers::model_home()?.join("ringfence/model").join(embedding::FILE);
    let model = Model::load(File::open(file)?)?;
    let tokens: usize = texts.iter().map(|text| model.tokens(text).len()).sum();
    let vectors = cores::map(&texts, |text| model.embed(text).map(Vec::from));
    let ours = Made { seconds, vectors: vectors.into_iter().collect::<Result<_, _>>()? };
    println!("{} passages of {tokens} tokens, on {} cores.\n", texts.len(), cores::count());

    let list = home.path().join("texts.json");
    fs::write(&list, serde_json::to_vec(&texts)?)?;
    let reference = peer(PEERS[0].0, &list, home.path())?;
    let row = |name: &str, made: &Made| {
        let cosine = |(a, b): (&Vec<f32>, &Vec<f32>)| a.iter().zip(b).map(|(a, b)| a * b).sum();
        let least = made.vectors.iter().zip(&reference.vectors).map(cosine).fold(1.0, f32::min);
        let (speed, ratio) = (tokens as f64 / made.seconds, made.seconds / ours.seconds);
        println!("| {name} | {speed:.0} | {ratio:.1}× | {least:.4} |");
    };
    println!(
        "| Runtime | Tokens a second | Its time over ours | Least cosine to f32 |\n|---|---:|---:|---:|"
    );
    row("`ringfence index`, from start to exit", &ours);
    row(PEERS[0].1, &reference);
    for (runtime, name) in &PEERS[1..] {
        match peer(runtime, &list, home.path()) {
            Ok(made) => row(name, &made),
            Err(error) => println!("{name} was not measured: {error:#}"),
        }
    }
    Ok(())
}

fn peer(runtime: &str, list: &Path, home: &Path) -> Result<Made> {
    let output =
        servers::sentence_transformers(runtime, home)?.stdin(File::open(list)?).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}
