//! Time zones, from the machine's own database.

use std::path::Path;

use hookcell_core::files;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::hookcell::runtime::system::ZoneTime;

const DATABASE: &str = "/usr/share/zoneinfo";
const LOCAL: &str = "/etc/localtime";
const MAX_BYTES: u64 = 1 << 20;

/// The last zone that a process asked about, by its `TZ`.
#[derive(Default)]
pub(super) struct Zones(Option<(Option<String>, TimeZone)>);

impl Zones {
    pub fn at(&mut self, variable: Option<String>, seconds: i64) -> ZoneTime {
        self.0.take_if(|(known, _)| *known != variable);
        let (_, zone) = self
            .0
            .get_or_insert_with(|| (variable.clone(), load(variable.as_deref()).unwrap_or(TimeZone::UTC)));
        let info = zone.to_offset_info(Timestamp::from_second(seconds).unwrap_or(if seconds < 0 {
            Timestamp::MIN
        } else {
            Timestamp::MAX
        }));
        ZoneTime {
            offset: info.offset().seconds(),
            abbreviation: info.abbreviation().to_owned(),
            is_summer: info.dst().is_dst(),
            zone: zone.iana_name().filter(|name| !name.is_empty()).map(str::to_owned),
        }
    }
}

/// A guest chooses the text, so it names no file but one of the database's.
fn load(variable: Option<&str>) -> Option<TimeZone> {
    let read =
        |name: &str, path: &Path| TimeZone::tzif(name, &files::read_ambient(path, MAX_BYTES).ok()?).ok();
    match variable.map(|text| text.trim_start_matches(':')) {
        None | Some(LOCAL) => {
            let target = Path::new(LOCAL).read_link().unwrap_or_default();
            read(target.to_str()?.split_once("zoneinfo/").unwrap_or_default().1, LOCAL.as_ref())
        }
        Some(text) => {
            let path = Some(files::normalize(&Path::new(DATABASE).join(text)))
                .filter(|path| path.starts_with(DATABASE));
            path.and_then(|path| read(text, &path)).or_else(|| TimeZone::posix(text).ok())
        }
    }
}
