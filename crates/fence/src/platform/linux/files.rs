//! Landlock: which files the process can open.

use std::os::fd::BorrowedFd;

use landlock::{
    ABI, Access as _, AccessFs, LandlockStatus, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, make_bitflags,
};

use crate::{Access, Error, Result};

/// Before this, Landlock cannot stop a truncate.
const OLDEST: ABI = ABI::V3;
const NEWEST: ABI = ABI::V10;
/// Lets a new kernel be tried as an older one. The start-up line shows the effect.
const CAP_VARIABLE: &str = "RINGFENCE_LANDLOCK_ABI";

/// Returns the ABI in force, or None where the kernel is too old.
pub(super) fn restrict<'a>(
    folders: impl Iterator<Item = (BorrowedFd<'a>, Access)>,
) -> Result<Option<u8>> {
    let cap = std::env::var(CAP_VARIABLE).ok().and_then(|text| text.parse::<i32>().ok());
    let abi = cap.map_or(NEWEST, ABI::from).min(kernel_abi());
    if abi < OLDEST {
        return Ok(None);
    }
    let restrict = || -> Result<_, RulesetError> {
        let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
        if abi >= ABI::V6 {
            ruleset = ruleset.scope(Scope::from_all(abi))?;
        }
        let read = make_bitflags!(AccessFs::{ReadFile | ReadDir});
        let write = make_bitflags!(AccessFs::{WriteFile | Truncate | MakeReg | MakeDir | MakeSym | RemoveFile | RemoveDir | Refer});
        let mut ruleset = ruleset.create()?;
        for (folder, access) in folders {
            let rights = if access == Access::Write { read | write } else { read };
            ruleset = ruleset.add_rule(PathBeneath::new(folder, rights))?;
        }
        ruleset.restrict_self()
    };
    match restrict().map_err(|error| Error::Kernel(error.to_string()))?.ruleset {
        RulesetStatus::FullyEnforced => Ok(Some(abi as u8)),
        other => Err(Error::Kernel(format!("Landlock is {other:?}"))),
    }
}

fn kernel_abi() -> ABI {
    // A request that changes nothing is the library's only way to tell the version.
    match landlock::RestrictSelf::default().apply().map(|status| status.landlock) {
        Ok(LandlockStatus::Available { effective_abi, .. }) => effective_abi,
        _ => ABI::Unsupported,
    }
}
