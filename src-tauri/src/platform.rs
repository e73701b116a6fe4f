//! What differs between desktops.

/// Returns whether there is a screen on which a window can be opened.
pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// Returns whether the desktop shows tray icons. On Linux, creating one succeeds even when nothing shows it.
#[cfg(target_os = "linux")]
pub fn has_tray() -> bool {
    use skerry_core::error::LogError;

    let ask = || -> zbus::Result<bool> {
        let bus = zbus::blocking::fdo::DBusProxy::new(&zbus::blocking::Connection::session()?)?;
        Ok(bus.name_has_owner("org.kde.StatusNotifierWatcher".try_into()?)?)
    };
    ask().or_log("asking the desktop whether it has a tray").unwrap_or(false)
}

/// Returns whether the desktop shows tray icons, which macOS and Windows always do.
#[cfg(not(target_os = "linux"))]
pub fn has_tray() -> bool {
    true
}

/// Returns whether the user has clicked the app's icon in the Dock.
#[cfg(target_os = "macos")]
pub fn is_click_in_dock(event: &tauri::RunEvent) -> bool {
    matches!(event, tauri::RunEvent::Reopen { .. })
}

/// Returns false, since only macOS has a Dock.
#[cfg(not(target_os = "macos"))]
pub fn is_click_in_dock(_: &tauri::RunEvent) -> bool {
    false
}

/// Whether the app has a menu bar. Outside macOS it would take room in the window, and no system item quits the
/// app without asking.
pub const HAS_APP_MENU: bool = cfg!(target_os = "macos");

/// Escapes the body of a notification where that is needed: on Linux, notification servers read markup in it.
pub fn notification_text(text: &str) -> String {
    if cfg!(target_os = "linux") {
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    } else {
        text.into()
    }
}

/// A launch from the desktop lacks what the user's shell profile sets. This starts the app again with it,
/// since changing the environment of a running process is not safe.
///
/// That environment may name Skerry's home, so there is no log yet, and the caller has to log a failure later.
#[cfg(unix)]
pub fn adopt_login_environment() -> Result<(), String> {
    use std::os::unix::process::CommandExt;

    /// Marks the second start, and holds the reason why the login shell gave nothing, if there is one.
    const ADOPTED: &str = "SKERRY_LOGIN_ENVIRONMENT";

    let is_set = |name: &str| std::env::var_os(name).is_some();
    if let Ok(failure) = std::env::var(ADOPTED) {
        return if failure.is_empty() { Ok(()) } else { Err(failure) };
    }
    // A launch from a terminal has the profile's variables already.
    let listing = if is_set("TERM") {
        Ok(String::new())
    } else {
        login_environment().map_err(|error| error.to_string())
    };
    let variables = listing.as_deref().unwrap_or_default().lines().filter_map(|line| line.split_once('='));
    let adopted: Vec<_> = variables
        .filter(|(name, _)| *name == "PATH" || (skerry_engine::is_heeded_variable(name) && !is_set(name)))
        .chain(driver_workaround().filter(|(name, _)| !is_set(name)))
        .collect();
    if adopted.is_empty() {
        return listing.and(Ok(()));
    }
    let failure = match std::env::current_exe() {
        Ok(program) => std::process::Command::new(program)
            .args(std::env::args_os().skip(1))
            .envs(adopted)
            .env(ADOPTED, listing.as_ref().err().map_or("", String::as_str))
            .exec(),
        Err(error) => error,
    };
    Err(failure.to_string())
}

/// With NVIDIA's own driver, WebKitGTK's usual renderer often leaves the window blank. It has to be turned off before
/// WebKit starts: a live view whose rendering is changed no longer gets the mouse wheel.
#[cfg(unix)]
fn driver_workaround() -> Option<(&'static str, &'static str)> {
    std::path::Path::new("/sys/module/nvidia").exists().then_some(("WEBKIT_DISABLE_DMABUF_RENDERER", "1"))
}

/// Runs the user's login shell, and returns its variables as lines of `NAME=value`.
#[cfg(unix)]
fn login_environment() -> Result<String, Box<dyn std::error::Error>> {
    use std::process::{Command, Stdio};

    const PROFILE_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(3);

    let Some(program) = std::env::var_os("SHELL") else { return Ok(String::new()) };
    let mut shell = Command::new(program)
        .args(["-i", "-l", "-c", "echo; /usr/bin/env"])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let stdout = shell.stdout.take().ok_or("the shell has no output")?;
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(std::io::read_to_string(stdout)));
    let listing = receiver.recv_timeout(PROFILE_TIMEOUT);
    if let Err(error) = shell.kill().and(shell.wait()) {
        eprintln!("The login shell could not be ended: {error}");
    }
    Ok(listing??)
}

/// Does nothing, since on Windows a launch from the desktop has the user's whole environment.
#[cfg(not(unix))]
pub fn adopt_login_environment() -> Result<(), String> {
    Ok(())
}
