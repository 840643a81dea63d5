//! A Markdown table of costs: Ringfence's, each peer's, and how many times Ringfence's fits into the peer's.

/// One server's figures, in the order of the rows. `None`, or a short list, is "not measured".
pub type Figures = Vec<Option<f64>>;

pub fn print(rows: &[&str], ours: &Figures, peers: &[(&str, Figures)]) {
    let names: String =
        peers.iter().map(|(name, _)| format!(" {name} | {name} ÷ Ringfence |")).collect();
    println!("| Lower is better | Ringfence |{names}");
    println!("|---|{}", "---:|".repeat(1 + 2 * peers.len()));
    for (at, row) in rows.iter().enumerate() {
        let figure = |figures: &Figures| figures.get(at).copied().flatten();
        print!("| {row} | {} |", cell(figure(ours), ""));
        for (_, theirs) in peers {
            let ratio = figure(theirs).zip(figure(ours)).map(|(theirs, ours)| theirs / ours);
            print!(" {} | {} |", cell(figure(theirs), ""), cell(ratio, "×"));
        }
        println!();
    }
}

pub fn cell(figure: Option<f64>, unit: &str) -> String {
    match figure {
        None => "not measured".into(),
        Some(value @ 100.0..) => format!("{value:.0}{unit}"),
        Some(value @ 1.0..) => format!("{value:.1}{unit}"),
        Some(value) => format!("{value:.2}{unit}"),
    }
}
