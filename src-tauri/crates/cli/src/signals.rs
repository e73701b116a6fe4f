//! The ways in which a user or a CI system asks a command to stop.

pub use platform::Signals;

#[cfg(unix)]
mod platform {
    use std::task::Poll;

    use rustix::process::{Pid, Signal};
    use tokio::signal::unix::{self, SignalKind};

    /// From its creation on, these signals no longer end the process.
    pub struct Signals(Vec<(Signal, unix::Signal)>);

    pub struct Caught(Signal);

    impl Signals {
        pub fn catch() -> Self {
            Self::catch_all([Signal::INT, Signal::TERM])
        }

        /// For a process that stands in for its child. What it was told to ignore, as by `nohup`, stays ignored.
        pub fn catch_for_child() -> Self {
            let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
            let mask = status
                .lines()
                .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
            let is_heeded = |signal: &Signal| mask.unwrap_or(0) >> (signal.as_raw() - 1) & 1 == 0;
            Self::catch_all(
                [Signal::HUP, Signal::QUIT].into_iter().filter(is_heeded).chain([Signal::INT, Signal::TERM]),
            )
        }

        fn catch_all(signals: impl IntoIterator<Item = Signal>) -> Self {
            let listen =
                |signal: Signal| Some((signal, unix::signal(SignalKind::from_raw(signal.as_raw())).ok()?));
            Self(signals.into_iter().filter_map(listen).collect())
        }

        pub async fn next(&mut self) -> Caught {
            std::future::poll_fn(|context| {
                let caught = self
                    .0
                    .iter_mut()
                    .find_map(|(signal, stream)| stream.poll_recv(context).is_ready().then_some(*signal));
                caught.map_or(Poll::Pending, |signal| Poll::Ready(Caught(signal)))
            })
            .await
        }
    }

    impl Caught {
        /// A terminal sends Ctrl-C to the child too, which must not get it twice.
        pub fn pass_on(&self, child: u32) {
            let foreground = std::fs::File::open("/dev/tty")
                .ok()
                .and_then(|terminal| rustix::termios::tcgetpgrp(terminal).ok());
            if let Some(child) = Pid::from_raw(child.cast_signed())
                && (![Signal::INT, Signal::QUIT].contains(&self.0)
                    || foreground != Some(rustix::process::getpgrp()))
            {
                rustix::process::kill_process(child, self.0).ok();
            }
        }
    }
}

#[cfg(not(unix))]
mod platform {
    pub struct Signals;

    pub struct Caught;

    impl Signals {
        pub fn catch() -> Self {
            Self
        }

        pub fn catch_for_child() -> Self {
            Self
        }

        pub async fn next(&mut self) -> Caught {
            if tokio::signal::ctrl_c().await.is_err() {
                std::future::pending::<()>().await;
            }
            Caught
        }
    }

    impl Caught {
        /// The console has sent it to the child too.
        pub fn pass_on(&self, _: u32) {}
    }
}
