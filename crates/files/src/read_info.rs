//! An entry's metadata, in the reference server's format.

use std::time::{Duration, SystemTime};

use fence::{Kind, Meta};
use jiff::Timestamp;
use jiff::tz::TimeZone;

pub fn file_info(meta: &Meta, zone: &TimeZone) -> String {
    let [created, modified, accessed] =
        meta.times().map(|time| date(time, zone).unwrap_or_else(|| "unknown".into()));
    format!(
        "size: {}\ncreated: {created}\nmodified: {modified}\naccessed: {accessed}\n\
         isDirectory: {}\nisFile: {}\npermissions: {:03o}\nhardLinks: {}",
        meta.size(),
        meta.kind() == Kind::Folder,
        meta.kind() == Kind::File,
        meta.permissions(),
        meta.links(),
    )
}

/// As JavaScript prints a date, to the nearest millisecond. The system knows zones other than UTC
/// only by their abbreviations.
fn date(time: Option<SystemTime>, zone: &TimeZone) -> Option<String> {
    let time = Timestamp::try_from(time?.checked_add(Duration::from_micros(500))?).ok()?;
    let local = time.to_zoned_datetime(zone.clone());
    let text = local.strftime("%a %b %d %Y %T GMT%z (%Z)").to_string();
    Some(text.replace("(UTC)", "(Coordinated Universal Time)"))
}
