//! Searches on small vaults, through real shards.

use super::*;

/// A note is its path and text. A first line `# Title` is its title; `alias: ` gives an alias.
type Notes<'a> = [(&'a str, &'a str)];

fn bytes(notes: &Notes) -> Vec<u8> {
    let mut builder = ShardBuilder::default();
    for &(path, text) in notes {
        let after = |mark| text.lines().filter_map(move |line: &str| line.strip_prefix(mark));
        let aliases: Vec<String> = after("alias: ").map(String::from).collect();
        let headings: Vec<&str> = after("## ").collect();
        let title = after("# ").next().unwrap_or("");
        let note =
            Document { path, title, aliases: &aliases, headings: &headings, tags: &[], text };
        builder.add(&note);
    }
    builder.finish().unwrap()
}

/// Notes whose path starts with `hidden` are not live.
fn search_in(groups: &[&Notes], typed: &str) -> (Vec<(String, f32)>, Query) {
    let open = |notes: &&Notes| {
        let live: Vec<bool> = notes.iter().map(|(path, _)| !path.starts_with("hidden")).collect();
        (Shard::in_memory(bytes(notes)).unwrap(), live)
    };
    let shards: Vec<_> = groups.iter().map(open).collect();
    let parts: Vec<_> = shards.iter().map(|(shard, live)| Part { shard, live }).collect();
    let mut query = Query::parse(typed).unwrap();
    let hits = rank(&parts, &mut query).unwrap();
    let named = |hit: &Scored| (groups[hit.part][hit.doc as usize].0.to_owned(), hit.score);
    let mut hits: Vec<_> = hits.iter().map(named).collect();
    hits.sort_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
    (hits, query)
}

fn paths(notes: &Notes, typed: &str) -> Vec<String> {
    search_in(&[notes], typed).0.into_iter().map(|(path, _)| path).collect()
}

#[test]
fn finds_and_points_at_other_spellings_and_scripts() {
    for (typed, written) in [
        ("uber", "Über"),
        ("über", "u\u{308}ber"),
        ("strasse", "Straße"),
        ("lodz", "Łódź"),
        ("soren", "Søren"),
        ("istanbul", "İstanbul"),
        ("еж", "Ёж"),
        ("wifi", "ＷｉＦｉ"),
        ("ガイド", "ｶﾞｲﾄﾞ"),
        ("ガイド", "カ\u{3099}イト\u{3099}"),
        ("한글", "\u{1112}\u{1161}\u{11AB}\u{1100}\u{1173}\u{11AF}"),
        ("running", "runs"),
        ("die", "dying"),
        ("skies", "sky"),
        ("книга", "книгами"),
        ("كتاب", "الكتاب"),
        ("wo ist die Rechnung", "Rechnungen"),
        ("Rechnungen", "Rechnung"),
        ("预算", "明天讨论预算"),
        ("我们什么时候讨论预算？", "明天讨论预算"),
        ("猫", "我的猫很可爱"),
        ("猫在哪里", "小猫睡觉"),
        ("会議はいつですか", "明日の会議について"),
        ("rust", "我用Rust写"),
        ("งบประมาณเท่าไหร่", "พรุ่งนี้คุยเรื่องงบประมาณ"),
        ("예산은", "내일 예산을 논의"),
        ("책을", "좋은 책이 있다"),
        ("किताब", "यह किताब है"),
        ("recieve", "receive"),
        ("acomodation", "accommodation"),
        ("kuber", "Kubernetes"),
        ("retry", "max_retry_count"),
        ("header", "parseHttpHeader()"),
        ("http", "parseHTTPHeaders"),
        ("parse", "x.parseHttpHeader"),
        ("grosse", "getGrößeAlsText"),
        ("Versicherung", "Hausratversicherungen"),
        ("Versicherungen", "Hausratversicherung"),
        ("Hausrat", "Hausratversicherung"),
        ("steuer", "Einkommensteuer"),
        ("Gebühr", "Bearbeitungsgebühren"),
        ("Geld", "Kindergeld"),
        ("\"uber\"", "Über"),
        ("garlik", "garlic"),
        ("watr", "water"),
        ("teh", "the"),
        ("nvironment", "environment"),
        ("src/app.rs", "`src/app.rs`"),
        ("\"unclosed quote", "quote"),
        ("to be", "to be or not"),
        ("🚀", "go🚀"),
    ] {
        let text = format!("First line.\n{written}\n");
        let (hits, query) = search_in(&[&[("1.md", &text), ("2.md", "Nothing here.")]], typed);
        assert_eq!(hits.iter().map(|hit| &hit.0).collect::<Vec<_>>(), ["1.md"], "{typed}");
        let found = locate(&query, &text, 0, &[], None).offset;
        assert_eq!(
            text[text[..found].rfind('\n').map_or(0, |end| end + 1)..].trim(),
            written,
            "{typed}"
        );
    }
}

#[test]
fn keeps_different_words_apart() {
    for (typed, written) in [
        ("C++", "C and C#"),
        ("C#", "C and C++"),
        ("C", "C++ and C#"),
        ("かき", "かぎ"),
        ("कुल", "कल"),
        ("预算", "计算机"),
        ("2024", "2025"),
        ("what is the budget", "what is the time"),
        ("\"red fox\"", "a fox, red"),
        ("\"state of art\"", "state and art"),
        ("\"plant\"", "planting plants"),
        ("\"planted beans\"", "plant beans, planted bean, planted some beans"),
        ("\"header\"", "parseHttpHeader"),
        ("ring", "engineering"),
        ("ration", "concentration"),
        ("axes", "ages"),
        ("tenses", "senses"),
        ("Geld", "Feld"),
        ("GDPR", "GPDR"),
        ("NATO", "natoid"),
        ("\"讨论预算\"", "预算讨论"),
    ] {
        assert!(paths(&[("1.md", written)], typed).is_empty(), "{typed}");
        assert_eq!(paths(&[("1.md", written), ("2.md", typed)], typed), ["2.md"], "{typed}");
    }
}

#[test]
fn exact_names_come_first() {
    let notes = [
        ("1.md", "# Trip plan ideas\n## Trip plan\ntrip plan, trip plan, the who"),
        ("2.md", "alias: Trip Plan"),
        ("3.md", "# Trip plán\nA long text on other things, which never says those words again."),
        ("4.md", "# The Who"),
        ("5.md", "# ???"),
        ("deep/6.md", ""),
    ];
    assert_eq!(paths(&notes, "“trip PLAN”"), ["3.md", "2.md", "1.md"]);
    for (typed, first) in [("the who", "4.md"), ("???", "5.md"), ("Deep/6.md", "deep/6.md")] {
        assert_eq!(paths(&notes, typed)[0], first);
    }
}

#[test]
fn repetition_nearness_and_headings_count() {
    assert_eq!(paths(&[("1.md", "apple"), ("2.md", "pear")], "apple pear pear")[0], "2.md");
    assert_eq!(
        paths(&[("1.md", "heat x y pump"), ("2.md", "x y heat pump")], "heat pump")[0],
        "2.md"
    );
    assert_eq!(paths(&[("1.md", "rs app src"), ("2.md", "src/app.rs")], "src/app.rs")[0], "2.md");
    assert_eq!(paths(&[("1.md", "tax"), ("2.md", "## tax")], "tax")[0], "2.md");
}

#[test]
fn corrections_are_words_as_written() {
    let (_, query) = search_in(&[&[("1.md", "Receiving the Gebühren")]], "Recieving gebuhern the");
    let pair = |typed: &str, word: &str| (typed.to_owned(), word.to_owned());
    assert_eq!(query.corrections(), [pair("Recieving", "receiving"), pair("gebuhern", "gebühren")]);
}

#[test]
fn neither_dead_notes_nor_sharding_change_anything() {
    let texts: Vec<_> = (0..300)
        .map(|n| (format!("{n}.md"), format!("{} heat pump market 预算", "heat x ".repeat(n % 67))))
        .collect();
    let notes: Vec<_> = texts.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    let hidden = [
        ("hidden.md", "# Heat pump\nmarker zanzibar 算法 heated supermarker heatPump"),
        ("hidden2.md", "marker"),
        notes[0],
    ];
    for typed in
        ["heat pump", "\"x heat\"", "marker", "marke", "zanzibra", "算法好", "\"heated\" pump"]
    {
        let (alone, plain) = search_in(&[&notes], typed);
        let (spread, mixed) = search_in(&[&notes[140..], &hidden, &[], &notes[1..140]], typed);
        assert_eq!(alone, spread, "{typed}");
        assert_eq!(plain.corrections(), mixed.corrections(), "{typed}");
        assert_eq!(plain.gaps(), mixed.gaps(), "{typed}");
        assert_eq!(
            alone.len(),
            match typed {
                "zanzibra" => 0,
                "\"x heat\"" => 295,
                _ => 300,
            }
        );
    }
}

#[test]
fn locates_the_best_line_of_the_best_section() {
    let text = "---\r\nkey: pump owner\r\n---\r\n\r\n# A\r\nheat\r\n# B\r\npump\r\nA heat pump.\r\n# C\r\n";
    let at = |part| text.find(part).unwrap();
    let place = |typed| {
        locate(
            &Query::parse(typed).unwrap(),
            text,
            at("\r\n# A"),
            &[at("# A"), at("# B"), at("# C")],
            None,
        )
    };
    assert_eq!(
        place("heat pump"),
        Located { offset: at("heat pump"), passage: at("\r\n# A")..at("# C") }
    );
    assert_eq!(place("owner").offset, at("owner"));
    assert_eq!(place("key heat").offset, at("heat"));
    assert_eq!(place("").offset, at("# A"));

    let quoted =
        locate(&Query::parse("\"not for me\"").unwrap(), "not now\nnot for me", 0, &[], None);
    assert_eq!(quoted.offset, "not now\n".len());

    let long = format!("{}needle {}", "häy ".repeat(50_000), "häy ".repeat(100));
    let found = locate(&Query::parse("hay needles").unwrap(), &long, 0, &[], None);
    assert_eq!(found.offset, long.find("needle").unwrap());
}

#[test]
fn takes_any_text() {
    let alphabet: Vec<char> =
        "ab C+#\"\n\0é\u{301}\u{200D}预算かﾞกี한\u{1161}ـİﷺ🚀\u{FEFF}/.".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = |most| -> String {
        (0..random.usize(..most)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
    };
    for round in 0..150 {
        let (name, body, typed) = (text(8), text(300), text(if round == 0 { 600 } else { 12 }));
        let (hits, query) = search_in(&[&[(&name, &body)]], &typed);
        assert!(hits.iter().all(|(_, score)| score.is_finite() && *score > 0.0));
        let found = locate(&query, &body, round, &[round / 2, round * 2], None);
        assert!(body.is_char_boundary(found.offset) && body.get(found.passage).is_some());
    }
    assert!(Query::parse(" \n").unwrap().is_empty());
}

#[test]
fn a_shard_cut_short_is_an_error() {
    let whole = bytes(&[("1.md", "text")]);
    for length in [0, 10, whole.len() - 1] {
        assert!(matches!(Shard::in_memory(whole[..length].to_vec()), Err(IndexError::Damaged)));
    }
}

#[test]
fn a_quoted_phrase_is_found_exactly_where_it_is_spelt_so() {
    let words = ["plant", "plants", "Planting", "plánt", "bean", "beans", "plantBean"];
    let mut random = fastrand::Rng::with_seed(2);
    let mut text =
        |count| Vec::from_iter((0..count).map(|_| random.choice(words).unwrap())).join(" ");
    let texts: Vec<_> = (0..40).map(|n| (format!("{n:02}.md"), text(n % 9))).collect();
    let notes: Vec<_> = texts.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    let padded = |text: &str| format!(" {} ", words::simplify(text));
    for round in 0..60 {
        let phrase = text(1 + round % 3);
        let mut found = paths(&notes, &format!("\"{phrase}\""));
        found.sort();
        let having = notes.iter().filter(|(_, text)| padded(text).contains(&padded(&phrase)));
        assert_eq!(found, Vec::from_iter(having.map(|(path, _)| *path)), "{phrase}");
    }
}

#[test]
fn in_a_long_question_a_quotation_counts_but_does_not_filter() {
    let notes = [("a.md", "a cold frame for lettuce"), ("b.md", "lettuce under glass in winter")];
    assert_eq!(paths(&notes, "\"cold frame\" lettuce"), ["a.md"]);
    let long = "I want to know if a \"cold frame\" or the like is any good for lettuce";
    assert_eq!(paths(&notes, long), ["a.md", "b.md"]);
}

#[test]
fn a_long_question_corrects_only_sure_slips() {
    let notes = [("a.md", "garlic and lettuce")];
    let corrected = |typed: &str| search_in(&[&notes], typed).1.corrections().len();
    let long = |word: &str| format!("what did I write down about how and when to plant {word}");
    assert_eq!(
        [corrected("garlc"), corrected(&long("garlc")), corrected(&long("galric"))],
        [1, 0, 1]
    );
}
