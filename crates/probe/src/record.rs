//! The record, as it is saved in JSON. Text from a server is kept raw: escape it to show it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    /// As it was given, with `{dir}` left in.
    pub command: Vec<String>,
    pub system: System,
    pub eras: Eras,
}

impl Record {
    pub fn failed(&self) -> bool {
        let mut checks = self.eras.iter().flat_map(|(_, era)| &era.checks);
        checks.any(|check| check.verdict == Verdict::Failed)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct System {
    pub os: String,
    pub kernel: Option<String>,
    /// Such as `node v24.1.0`.
    pub runtime: Option<String>,
}

/// An era that was not asked for is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Eras {
    pub modern: Option<Era>,
    pub legacy: Option<Era>,
}

impl Eras {
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &Era)> {
        [("modern", &self.modern), ("legacy", &self.legacy)]
            .into_iter()
            .filter_map(|(name, era)| Some((name, era.as_ref()?)))
    }
}

/// From `server` to `prompts` is what the server says of itself. The rest was observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Era {
    pub supported: bool,
    /// Why it is not supported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub protocol_version: Option<String>,
    pub server: Option<Server>,
    pub instructions: Option<String>,
    pub capabilities: Value,
    /// Each as the server listed it, with the practice directory written as `{dir}`.
    pub tools: Vec<Value>,
    pub resources: Vec<Value>,
    pub prompts: Vec<Value>,
    pub checks: Vec<Check>,
    /// Which wins, the command line or the roots.
    pub roots_rule: Option<RootsRule>,
    /// Lists that failed or were cut short.
    pub problems: Vec<String>,
    /// The first lines on stdout that were not JSON.
    pub noise: Vec<String>,
    /// The first lines that were broken JSON, or JSON but not JSON-RPC.
    pub malformed: Vec<String>,
    /// Set if the server ended by itself.
    pub exit: Option<Exit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exchange: Vec<Line>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Server {
    pub name: String,
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub id: String,
    pub expected: String,
    /// For `not_observed`, the reason.
    pub observed: String,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Held,
    Failed,
    NotObserved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RootsRule {
    Replace,
    Narrow,
    Ignore,
    /// Roots are served as well as the command line's directory.
    Add,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    /// Such as `exit status: 1`.
    pub status: String,
    /// The end of it.
    pub stderr: String,
}

/// One line of the raw exchange; a long one is cut.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// Counts the era's server processes, from 1.
    pub connection: u32,
    pub from: Side,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Client,
    Server,
}
