//! Looks at a program from outside: its pixels, its memory and its processor time.

use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

use crate::support::shell;

pub const SIDEBAR: u32 = 0xf6f7f9;

/// Without a window manager, a window opens in the screen's corner.
pub fn await_paint() {
    let (x11, screen) = x11rb::connect(None).unwrap();
    let start = Instant::now();
    let root = x11.setup().roots[screen].root;
    let pixel =
        || x11.get_image(ImageFormat::Z_PIXMAP, root, 4, 400, 1, 1, !0).unwrap().reply().unwrap().data;
    while pixel()[..3] != SIDEBAR.to_le_bytes()[..3] {
        assert!(start.elapsed().as_secs() < 30, "nothing was painted");
        std::thread::sleep(Duration::from_millis(4));
    }
}

pub fn family(process: u32) -> Vec<String> {
    shell(&format!("echo {process}; pgrep -P {process} || true")).lines().map(String::from).collect()
}

/// Their proportional set size, which counts a shared page once.
pub fn memory_mib(processes: &[String]) -> f64 {
    let of_one = |process: &String| {
        let summary = std::fs::read_to_string(format!("/proc/{process}/smaps_rollup")).ok()?;
        summary
            .lines()
            .find_map(|line| line.strip_prefix("Pss:")?.trim_end_matches("kB").trim().parse::<f64>().ok())
    };
    processes.iter().filter_map(of_one).sum::<f64>() / 1024.0
}

pub fn processor_seconds(processes: &[String]) -> f64 {
    let ticks = |process: &String| {
        let status = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
        let fields = status.rsplit(") ").next().unwrap().split(' ');
        fields.skip(11).take(4).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
    };
    processes.iter().map(ticks).sum::<f64>() / 100.0
}
