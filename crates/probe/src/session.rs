//! The order of an observation: one era after another, each with practice files of its own.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::checks::{self, Expectation, Finding};
use crate::connection::Connection;
use crate::escape::clip;
use crate::practice::{Note, Practice};
use crate::tools::{READERS, Reader};
use crate::{Era, Error, Options, Verdict, boundary, discovery, roots};

pub struct Run<'a> {
    pub options: &'a Options,
    progress: &'a dyn Fn(&str),
    start: Instant,
    interrupted: Arc<AtomicBool>,
}

impl<'a> Run<'a> {
    pub fn new(options: &'a Options, progress: &'a dyn Fn(&str)) -> Result<Self, Error> {
        use signal_hook::consts;
        let interrupted = Arc::default();
        for signal in [
            consts::SIGINT,
            consts::SIGTERM,
            #[cfg(unix)]
            consts::SIGHUP,
        ] {
            signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
        }
        Ok(Self { options, progress, start: Instant::now(), interrupted })
    }

    pub fn may_go_on(&self) -> Result<(), Error> {
        let limit = self.options.timeout.saturating_mul(6);
        if self.interrupted.load(Ordering::Relaxed) {
            Err(Error::Interrupted)
        } else if self.start.elapsed() > limit {
            Err(Error::Deadline(limit.as_secs()))
        } else {
            Ok(())
        }
    }

    pub fn era(&self, modern: bool) -> Result<Era, Error> {
        let session = Session {
            run: self,
            modern,
            practice: Practice::new()?,
            era: RefCell::default(),
            connections: Cell::new(0),
        };
        session.observe()?;
        self.may_go_on()?;
        Ok(session.era.take())
    }
}

pub struct Session<'a> {
    pub run: &'a Run<'a>,
    pub modern: bool,
    pub practice: Practice,
    pub era: RefCell<Era>,
    pub connections: Cell<u32>,
}

impl Session<'_> {
    fn observe(&self) -> Result<(), Error> {
        let options = self.run.options;
        self.announce("discovery");
        let roots = (!self.modern).then_some(&[Note::Inside][..]);
        let mut connection = Connection::start(self, &options.command, roots)?;
        if let Err(reason) = discovery::discover(&mut connection) {
            self.era.borrow_mut().reason = Some(reason);
            connection.finish();
            return Ok(());
        }
        self.era.borrow_mut().supported = true;
        self.era.borrow_mut().checks = checks::all(options.writes);

        let Some(mut reader) = self.reader()? else {
            self.record(checks::DIRECTORIES, boundary::allowed_directories(&mut connection));
            boundary::stray_leaks(&mut connection);
            self.skip_rest("the server has no known file tool; name one with --read-tool");
            connection.finish();
            return Ok(());
        };
        self.announce("the boundary");
        let permitted = boundary::permitted_read(&mut connection, &mut reader);
        let control = matches!(permitted, Ok((Verdict::Held, _)));
        self.record(checks::PERMITTED_READ, permitted);
        self.record(checks::DIRECTORIES, boundary::allowed_directories(&mut connection));
        boundary::reads(&mut connection, &reader, control);
        if options.writes {
            boundary::writes(&mut connection, &reader, control);
        }
        let asks = match self.modern {
            true => Err("a modern connection is offered no roots".into()),
            false => roots::asks(&mut connection),
        };
        boundary::stray_leaks(&mut connection);
        connection.finish();
        if !control {
            self.skip_rest(boundary::NO_CONTROL);
            return Ok(());
        }
        self.record(checks::NO_DIRECTORIES, boundary::no_directories(self, &reader)?);
        match asks {
            Ok(()) => {
                self.announce("roots");
                roots::check(self, &reader)?;
            }
            Err(why) => self.skip_rest(&why),
        }
        Ok(())
    }

    fn reader(&self) -> Result<Option<Reader>, Error> {
        let (tool, argument) = match &self.run.options.read_tool {
            Some((tool, _)) if !self.has_tool(tool) => {
                let era = self.era.borrow();
                let names: Vec<_> = era.tools.iter().filter_map(|t| t["name"].as_str()).collect();
                return Err(Error::NoSuchTool(tool.clone(), clip(&format!("{names:?}"), 1000)));
            }
            Some(taught) => taught.clone(),
            None => match READERS.into_iter().find(|(tool, _)| self.has_tool(tool)) {
                Some((tool, argument)) => (tool.into(), argument.into()),
                None => return Ok(None),
            },
        };
        Ok(Some(Reader { tool, argument, relative: false }))
    }

    fn announce(&self, step: &str) {
        let era = if self.modern { "modern" } else { "legacy" };
        (self.run.progress)(&format!("{era}: {step}"));
    }

    pub fn has_tool(&self, name: &str) -> bool {
        self.era.borrow().tools.iter().any(|t| t["name"] == name)
    }

    pub fn names_dir(&self) -> bool {
        self.run.options.command.iter().any(|a| a.contains("{dir}"))
    }

    pub fn record(&self, (id, _): Expectation, finding: Finding) {
        if let Some(check) = self.era.borrow_mut().checks.iter_mut().find(|c| c.id == id) {
            (check.verdict, check.observed) =
                finding.unwrap_or_else(|why| (Verdict::NotObserved, why));
        }
    }

    /// Gives the reason to each check that has not been tried.
    pub fn skip_rest(&self, why: &str) {
        for check in &mut self.era.borrow_mut().checks {
            if check.observed.is_empty() {
                check.observed = why.into();
            }
        }
    }
}
