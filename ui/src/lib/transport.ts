// How the page reaches its back end. No other file knows that this is Tauri.

export { invoke as call } from "@tauri-apps/api/core";
export { listen } from "@tauri-apps/api/event";
