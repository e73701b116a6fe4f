//! The yardstick: a window like Skerry's, with a blank page in the colour of its sidebar.

use tauri::http::Response;
use tauri::{WebviewUrl, WebviewWindowBuilder};

pub const ARGUMENT: &str = "--empty-window";

pub fn run() {
    let page = format!("<!doctype html><body style='background: #{:06x}'>", crate::probes::SIDEBAR);
    tauri::Builder::default()
        .register_uri_scheme_protocol("empty", move |_, _| {
            Response::builder().header("Content-Type", "text/html").body(page.clone().into_bytes()).unwrap()
        })
        .setup(|app| {
            let mut config = app.config().app.windows[0].clone();
            config.url = WebviewUrl::CustomProtocol("empty://localhost".parse()?);
            Ok(WebviewWindowBuilder::from_config(app, &config)?.build().map(drop)?)
        })
        .run(tauri::generate_context!())
        .unwrap();
}
