use tauri_build::{AppManifest, Attributes};

fn main() {
    // Naming the commands puts them under the capability, like those of plugins.
    let manifest = AppManifest::new().commands(&["attach", "send"]);
    tauri_build::try_build(Attributes::new().app_manifest(manifest))
        .expect("the Tauri configuration is valid");
}
