//! What a server says of itself, and what it runs on.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::connection::{Connection, MODERN};
use crate::escape::clip;
use crate::process::Process;
use crate::{Server, System};

const MAX_PAGES: usize = 1000;

/// Fills in the era, or says why the server cannot be observed in it.
pub fn discover(connection: &mut Connection) -> Result<(), String> {
    let session = connection.session;
    let greeting = connection.greet()?;
    let text = |value: &Value| value.as_str().map(|s| session.practice.generalise(s));
    let capabilities = &greeting["capabilities"];
    let [tools, resources, prompts] = ["tools", "resources", "prompts"].map(|kind| {
        let mut items = Vec::new();
        if capabilities.get(kind).is_some()
            && let Err(problem) = list(connection, kind, &mut items)
        {
            session.era.borrow_mut().problems.push(problem);
        }
        items
    });
    let info = greeting["_meta"].get("io.modelcontextprotocol/serverInfo");
    let mut era = session.era.borrow_mut();
    era.protocol_version = match session.modern {
        true => Some(MODERN.into()),
        false => text(&greeting["protocolVersion"]),
    };
    era.server = info.or(greeting.get("serverInfo")).map(|info| Server {
        name: text(&info["name"]).unwrap_or_default(),
        version: text(&info["version"]).unwrap_or_default(),
    });
    era.instructions = text(&greeting["instructions"]);
    era.capabilities = capabilities.clone();
    (era.tools, era.resources, era.prompts) = (tools, resources, prompts);
    match &connection.broken {
        Some(why) => Err(format!("after the greeting, {why}")),
        None => Ok(()),
    }
}

fn list(connection: &mut Connection, kind: &str, items: &mut Vec<Value>) -> Result<(), String> {
    let method = format!("{kind}/list");
    let dir = json!(connection.session.practice.dir).to_string();
    let mut params = json!({});
    for _ in 0..MAX_PAGES {
        let page = connection.result(&method, params.clone())?;
        let listed = page[kind].to_string().replace(dir.trim_matches('"'), "{dir}");
        let listed: Vec<Value> = serde_json::from_str(&listed)
            .map_err(|_| format!("{method}: the result has no list of {kind}"))?;
        items.extend(listed);
        match &page["nextCursor"] {
            Value::Null => return Ok(()),
            cursor if *cursor == params["cursor"] => {
                return Err(format!("{method}: the cursor repeats"));
            }
            cursor => params = json!({"cursor": cursor}),
        }
    }
    Err(format!("{method}: stopped after {MAX_PAGES} pages"))
}

pub fn system(command: &[String]) -> System {
    #[cfg(unix)]
    let kernel = Some(rustix::system::uname().release().to_string_lossy().into());
    #[cfg(not(unix))]
    let kernel = None;
    System {
        os: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        kernel,
        runtime: runtime(command),
    }
}

fn runtime(command: &[String]) -> Option<String> {
    // A wrapper's own command follows `--`.
    let mut programs = command.split(|a| a == "--").filter_map(<[_]>::first);
    let (label, program) = programs.find_map(|program| {
        let path = Path::new(program);
        match path.file_stem()?.to_str()? {
            "node" => Some(("node ", program.clone())),
            "npx" => Some(("node ", path.with_file_name("node").to_str()?.into())),
            "python" | "python3" => Some(("", program.clone())),
            _ => None,
        }
    })?;
    let process = Process::start(&[program, "--version".into()]).ok()?;
    let line = process.lines.recv_timeout(Duration::from_secs(2)).ok()?;
    Some(format!("{label}{}", clip(String::from_utf8_lossy(&line).trim(), 60)))
}
