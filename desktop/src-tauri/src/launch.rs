//! Selects the command that starts the sidecar.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

pub struct LaunchConfig {
    /// The frozen server that ships with the app.
    pub bundled_program: PathBuf,
    /// A file with a shell command to run instead, for launchers that cannot set WORKBENCH_SIDECAR.
    pub command_file: PathBuf,
    pub home: PathBuf,
}

impl LaunchConfig {
    pub fn build_command(&self) -> io::Result<Command> {
        let mut command;
        if let Some(script) = self.read_override_script()? {
            command = Command::new("/bin/sh");
            command.arg("-c").arg(script);
        } else {
            command = Command::new(&self.bundled_program);
            command.arg("serve");
            // Finder and desktop menus set no TERM, and none of what the user's shell would.
            if env::var_os("TERM").is_none() {
                command.env("WORKBENCH_LOGIN_SHELL", "1");
            }
        }
        command.current_dir(&self.home);
        Ok(command)
    }

    fn read_override_script(&self) -> io::Result<Option<String>> {
        let text = match env::var("WORKBENCH_SIDECAR") {
            Ok(text) if !text.is_empty() => text,
            _ if self.command_file.exists() => fs::read_to_string(&self.command_file)?,
            _ => String::new(),
        };
        let script = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Ok(Some(script).filter(|script| !script.trim().is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_command_from_file(name: &str, file_text: &str) -> Command {
        let home = env::temp_dir();
        let command_file = home.join(format!("workbench-{name}-{}", std::process::id()));
        fs::write(&command_file, file_text).unwrap();
        let launch = LaunchConfig {
            bundled_program: "/app/workbench".into(),
            command_file,
            home,
        };
        let command = launch.build_command().unwrap();
        fs::remove_file(launch.command_file).unwrap();
        command
    }

    #[test]
    fn a_command_file_may_have_a_bom_and_crlf() {
        let mut command =
            build_command_from_file("saved", "\u{feff}# remote\r\necho 'a b' serve\r\n");
        assert_eq!(command.output().unwrap().stdout, b"a b serve\n");
    }

    #[test]
    fn a_blank_command_file_means_the_bundled_server() {
        assert_eq!(
            build_command_from_file("blank", " \n").get_program(),
            "/app/workbench"
        );
    }
}
