//! The window around the Inspector. It forwards lines to and from the sidecar without parsing them.

mod launch;
mod sidecar;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tauri::ipc::Channel;
use tauri::{App, AppHandle, Manager, RunEvent, State, WebviewWindowBuilder};

use launch::LaunchConfig;
use sidecar::{Event, Sidecar, lock_mutex};

/// Allows a transaction in progress to commit or roll back.
const STOP_TIMEOUT: Duration = Duration::from_secs(30);

/// Connects the page to the sidecar. Either can be replaced while the other keeps running.
struct Bridge {
    launch: LaunchConfig,
    page: Arc<Mutex<Option<Channel<Event>>>>,
    sidecar: Mutex<Option<Arc<Sidecar>>>,
}

impl Bridge {
    fn ensure_running(&self) -> std::io::Result<()> {
        let mut current = lock_mutex(&self.sidecar);
        if current.as_ref().is_some_and(|old| old.is_running()) {
            return Ok(());
        }
        let page = self.page.clone();
        let started = Sidecar::start(self.launch.build_command()?, move |event| {
            if let Some(channel) = &*lock_mutex(&page) {
                let _ = channel.send(event);
            }
        })?;
        *current = Some(Arc::new(started));
        Ok(())
    }

    fn current_sidecar(&self) -> Option<Arc<Sidecar>> {
        lock_mutex(&self.sidecar).clone()
    }

    fn stop(&self) {
        if let Some(sidecar) = self.current_sidecar() {
            sidecar.stop(STOP_TIMEOUT);
        }
    }
}

#[tauri::command]
fn attach(bridge: State<Bridge>, channel: Channel<Event>) -> Result<(), String> {
    *lock_mutex(&bridge.page) = Some(channel);
    bridge
        .ensure_running()
        .map_err(|error| format!("The server could not be started: {error}"))
}

/// Runs off the main thread, because the pipe may be full.
#[tauri::command(async)]
fn send(bridge: State<Bridge>, lines: &str) -> Result<(), String> {
    let sidecar = bridge
        .current_sidecar()
        .ok_or("The server is not running.")?;
    sidecar.send(lines).map_err(|error| error.to_string())
}

fn set_up_app(app: &mut App) -> Result<(), Box<dyn std::error::Error>> {
    let paths = app.path();
    let bridge = Bridge {
        launch: LaunchConfig {
            bundled_program: paths.resource_dir()?.join("sidecar/workbench"),
            command_file: paths.app_config_dir()?.join("sidecar"),
            home: paths.home_dir()?,
        },
        page: Arc::default(),
        sidecar: Mutex::default(),
    };
    // The server starts while the page loads. If it cannot, `attach` tries again and returns the error.
    let _ = bridge.ensure_running();
    app.manage(bridge);
    WebviewWindowBuilder::from_config(app, &app.config().app.windows[0])?
        .enable_clipboard_access()
        .on_document_title_changed(|window, title| {
            let _ = window.set_title(&title);
        })
        .on_navigation(|url| url.scheme() == "tauri")
        .build()?;
    Ok(())
}

fn handle_run_event(app: &AppHandle, event: RunEvent) {
    match event {
        // On a Mac, closing the window is not quitting: agents and terminals keep running.
        RunEvent::WindowEvent {
            event: tauri::WindowEvent::CloseRequested { api, .. },
            ..
        } if cfg!(target_os = "macos") => {
            api.prevent_close();
            #[cfg(target_os = "macos")]
            let _ = app.hide();
        }
        // After a crash nothing runs here, and the server stops because its output is closed.
        RunEvent::Exit => app.state::<Bridge>().stop(),
        _ => {}
    }
}

fn main() -> tauri::Result<()> {
    let opener = tauri_plugin_opener::Builder::new().open_js_links_on_click(false);
    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .plugin(opener.build())
        .invoke_handler(tauri::generate_handler![attach, send])
        .setup(set_up_app)
        .build(tauri::generate_context!())?
        .run(handle_run_event);
    Ok(())
}
