//! Starts the keeper as a process of its own, now or at login.

use std::path::Path;
use std::process::Stdio;

use skerry_core::{Code, Error, Result};

use crate::host::command_line::program;
use crate::host::platform;
use crate::host::platform::{HOME_VARIABLE, KEEPER_LOGIN_FLAGS, quote_argument};

/// The ways in which an engine has a keeper started outside its own process.
pub trait KeeperLauncher: Send + Sync {
    /// Starts a detached keeper for the home in the folder `home`.
    fn spawn(&self, home: &Path) -> Result<()>;

    /// Adds or removes the login item that starts a keeper, so that clusters expire although nobody has opened
    /// Skerry since a restart. `home_id` tells the items of several homes apart.
    fn set_start_at_login(&self, home: &Path, home_id: &str, is_on: bool) -> Result<()>;
}

/// Starts real processes, and changes the user's real login items.
pub struct SystemLauncher;

/// Starts nothing, for a program that runs the keeper itself.
pub struct NoLauncher;

impl KeeperLauncher for SystemLauncher {
    /// Goes by way of [`detach_keeper`], in a process that has ended when this returns.
    fn spawn(&self, home: &Path) -> Result<()> {
        let program = program()?;
        let mut command = skerry_files::background_command(&program);
        command.args(["keeper", "--detach"]).env(HOME_VARIABLE, home);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let status = command.status().map_err(|error| Error::file("start", program.as_ref(), error))?;
        if !status.success() {
            return Err(Error::new(Code::Interrupted, format!("The keeper did not start ({status})."))
                .remedy("`skerry keeper --detach` says why."));
        }
        Ok(())
    }

    fn set_start_at_login(&self, home: &Path, home_id: &str, is_on: bool) -> Result<()> {
        let failed = |error: auto_launch::Error| {
            Error::new(Code::Storage, format!("The login item could not be changed: {error}."))
                .remedy("Have your desktop run `skerry keeper` at login.")
        };
        let mut builder = auto_launch::AutoLaunchBuilder::new();
        builder.set_app_name(&format!("skerry-keeper-{home_id}")).set_app_path(&quote_argument(&program()?));
        let home = quote_argument(&home.to_string_lossy());
        builder.set_args(&[&["keeper", "--home", home.as_str()], KEEPER_LOGIN_FLAGS].concat());
        // Otherwise an administrator's item would start for every user of the computer.
        builder.set_windows_enable_mode(auto_launch::WindowsEnableMode::CurrentUser);
        let item = builder.build().map_err(failed)?;
        let changed = if is_on { item.enable() } else { item.disable() };
        changed.map_err(failed)
    }
}

impl KeeperLauncher for NoLauncher {
    fn spawn(&self, _home: &Path) -> Result<()> {
        Ok(())
    }

    fn set_start_at_login(&self, _home: &Path, _home_id: &str, _is_on: bool) -> Result<()> {
        Ok(())
    }
}

/// Starts a keeper that holds none of this process's descriptors, so that it keeps no lock or pipe of the caller's
/// open. Call it only in a process that ends afterwards, since no later child inherits the descriptors either.
pub fn detach_keeper(home: &Path) -> Result<()> {
    let program = program()?;
    platform::spawn_keeper(&program, home).map_err(|error| Error::file("start", program.as_ref(), error))
}
