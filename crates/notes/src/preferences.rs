//! What the vault's own settings say about templates and periodic notes. They are read at each use.

use fence::Folder;
use serde_json::Value;

use crate::filter::WEEKDAYS;

#[derive(Default)]
pub(crate) struct Preferences {
    pub templates: Templates,
    /// For days, weeks and months.
    pub periods: [Period; 3],
    /// Counted from Sunday.
    pub week_start: i8,
}

#[derive(Default)]
pub(crate) struct Templates {
    pub folder: Option<String>,
    /// Also set if it is `folder`.
    pub templater_folder: Option<String>,
    pub date_format: Option<String>,
    pub time_format: Option<String>,
}

/// Where the notes of one period go. What is not set has the program's default.
#[derive(Default)]
pub(crate) struct Period {
    pub folder: Option<String>,
    /// In Moment's tokens.
    pub format: Option<String>,
    pub template: Option<String>,
}

/// A settings file of Obsidian or one of its plugins. Null if there is none that can be read.
pub(crate) fn obsidian_settings(top: &Folder, name: &'static str) -> Value {
    let parsed = |bytes: Vec<u8>| serde_json::from_str(&text::decode(&bytes).text).ok();
    top.program_file(name).and_then(parsed).unwrap_or_default()
}

impl Preferences {
    /// `top` is the served folder.
    pub fn of(top: &Folder) -> Self {
        if let Some(edn) = top.program_file("config.edn") {
            return logseq(&text::decode(&edn).text);
        }
        let [core, daily, periodic, templater, calendar] = [
            "templates.json",
            "daily-notes.json",
            "plugins/periodic-notes/data.json",
            "plugins/templater-obsidian/data.json",
            "plugins/calendar/data.json",
        ]
        .map(|name| obsidian_settings(top, name));
        // Periodic Notes takes over from the core plugin. Its later versions keep sets of settings.
        let sets = periodic["calendarSets"].as_array().map_or(&[][..], Vec::as_slice);
        let active =
            sets.iter().find(|set| set["id"] == periodic["activeCalendarSet"]).or(sets.first());
        let period = |(old, new, fallback): (&str, &str, &Value)| {
            let own = active.map_or(&periodic[old], |set| &set[new]);
            let settings = if own["enabled"] == true { own } else { fallback };
            let template = text(&settings["template"]).or(text(&settings["templatePath"]));
            Period {
                folder: text(&settings["folder"]),
                format: text(&settings["format"]),
                template,
            }
        };
        Self {
            templates: Templates {
                folder: text(&core["folder"]).or(text(&templater["templates_folder"])),
                templater_folder: text(&templater["templates_folder"]),
                date_format: text(&core["dateFormat"]),
                time_format: text(&core["timeFormat"]),
            },
            periods: [
                ("daily", "day", &daily),
                ("weekly", "week", &Value::Null),
                ("monthly", "month", &Value::Null),
            ]
            .map(period),
            week_start: WEEKDAYS
                .iter()
                .zip(0..)
                .find(|(day, _)| calendar["weekStart"] == **day)
                .map_or(0, |it| it.1),
        }
    }
}

fn text(value: &Value) -> Option<String> {
    Some(value.as_str()?.trim().trim_matches('/').to_owned()).filter(|text| !text.is_empty())
}

fn logseq(edn: &str) -> Preferences {
    let under =
        |map, key| system::edn::strings_under(map, key).ok()?.pop().filter(|it| !it.is_empty());
    let string = |key| under(edn, key);
    let templates =
        edn.rsplit_once(":default-templates").and_then(|it| it.1.split_inclusive('}').next());
    // Logseq's tokens for years, days and weekdays differ from Moment's.
    let format = string(":journal/file-name-format").unwrap_or("yyyy_MM_dd".into());
    let daily = Period {
        folder: string(":journals-directory").or(Some("journals".into())),
        format: Some(
            format
                .replace('y', "Y")
                .replace('d', "D")
                .replace("EEEE", "dddd")
                .replace("EEE", "ddd"),
        ),
        template: templates.and_then(|map| under(map, ":journals")),
    };
    Preferences { periods: [daily, Period::default(), Period::default()], ..Preferences::default() }
}
