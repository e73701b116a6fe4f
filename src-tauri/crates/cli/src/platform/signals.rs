//! The ways in which a user or a CI system asks a command to stop.

pub use system::Signals;

#[cfg(unix)]
mod system {
    use rustix::process::{Pid, Signal};
    use signal_hook::iterator::exfiltrator::WithOrigin;
    use signal_hook::iterator::{Handle, SignalsInfo};
    use signal_hook::low_level::siginfo::Origin;
    use skerry_core::error::LogError;
    use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

    /// A stream of the signals that ask this process to stop. From its creation on, they no longer end the process.
    pub struct Signals {
        receiver: UnboundedReceiver<Origin>,
        /// Stops the thread that listens. It is absent if the signals could not be caught.
        listener: Option<Handle>,
    }

    /// A signal that has arrived.
    pub struct CaughtSignal(Origin);

    /// Returns the signals that this process was told to ignore, as a mask with one bit for each.
    fn ignored_signals() -> Option<u64> {
        let mask = match std::fs::read_to_string("/proc/self/status") {
            Ok(status) => status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?.to_owned(),
            // macOS has no /proc.
            Err(_) => {
                let arguments = ["-o", "sigignore=", "-p", &std::process::id().to_string()];
                let output =
                    std::process::Command::new("ps").args(arguments).output().or_debug("running ps")?;
                String::from_utf8_lossy(&output.stdout).into_owned()
            }
        };
        u64::from_str_radix(mask.trim(), 16).or_debug("reading the mask of ignored signals")
    }

    impl Signals {
        /// Catches Ctrl-C, a request to terminate, and the closing of the terminal.
        pub fn catch() -> Self {
            Self::catch_with([Signal::HUP])
        }

        /// Catches a request to quit as well, for a process that passes signals on to its child.
        pub fn catch_for_child() -> Self {
            Self::catch_with([Signal::HUP, Signal::QUIT])
        }

        /// Catches SIGINT, SIGTERM, and those of `optional` that the process was not told to ignore, as by `nohup`.
        fn catch_with(optional: impl IntoIterator<Item = Signal>) -> Self {
            let mask = ignored_signals().unwrap_or(0);
            let is_ignored = |signal: &Signal| (mask >> (signal.as_raw() - 1)) & 1 == 1;
            let heeded = optional.into_iter().filter(|signal| !is_ignored(signal));
            Self::catch_all(heeded.chain([Signal::INT, Signal::TERM]))
        }

        fn catch_all(signals: impl IntoIterator<Item = Signal>) -> Self {
            let (sender, receiver) = unbounded_channel();
            let numbers = signals.into_iter().map(Signal::as_raw);
            let Some(mut caught) = SignalsInfo::<WithOrigin>::new(numbers).or_log("catching signals") else {
                return Self { receiver, listener: None };
            };
            let listener = Some(caught.handle());
            std::thread::spawn(move || caught.forever().try_for_each(|origin| sender.send(origin)));
            Self { receiver, listener }
        }

        /// Waits for the next signal.
        pub async fn next(&mut self) -> CaughtSignal {
            match self.receiver.recv().await {
                Some(origin) => CaughtSignal(origin),
                None => std::future::pending().await,
            }
        }
    }

    impl Drop for Signals {
        fn drop(&mut self) {
            if let Some(listener) = &self.listener {
                listener.close();
            }
        }
    }

    impl CaughtSignal {
        /// Returns whether the terminal was closed.
        pub fn is_hangup(&self) -> bool {
            self.0.signal == Signal::HUP.as_raw()
        }

        /// Sends the signal to the process `child`, unless that has got it already.
        pub fn forward_to(&self, child: u32) {
            let Some(child) = Pid::from_raw(child.cast_signed()) else { return };
            let Some(signal) = Signal::from_named_raw(self.0.signal) else { return };
            // A terminal sends Ctrl-C to the child too, which must not get it twice. Such a signal has no sender.
            let is_from_process = self.0.process.is_some_and(|sender| sender.pid != 0);
            if is_from_process || ![Signal::INT, Signal::QUIT].contains(&signal) {
                rustix::process::kill_process(child, signal).or_log("passing a signal on to the command");
            }
        }
    }
}

#[cfg(not(unix))]
mod system {
    /// A stream of the console events that ask this process to stop.
    pub struct Signals;

    /// A console event that has arrived.
    pub struct CaughtSignal {
        is_hangup: bool,
    }

    impl Signals {
        pub fn catch() -> Self {
            Self
        }

        pub fn catch_for_child() -> Self {
            Self
        }

        pub async fn next(&mut self) -> CaughtSignal {
            // Windows ends the process a few seconds after its console closes, which is enough to record a cancel.
            let closing = async { tokio::signal::windows::ctrl_close().ok()?.recv().await };
            tokio::select! {
                Ok(()) = tokio::signal::ctrl_c() => CaughtSignal { is_hangup: false },
                Some(()) = closing => CaughtSignal { is_hangup: true },
                else => std::future::pending().await,
            }
        }
    }

    impl CaughtSignal {
        /// Returns whether the console was closed.
        pub fn is_hangup(&self) -> bool {
            self.is_hangup
        }

        /// Does nothing, since the console has sent the signal to the child too.
        pub fn forward_to(&self, _: u32) {}
    }
}
