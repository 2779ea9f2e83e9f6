//! Finds the zoo.cfg, and runs the scripts beside it, as Apache's `zkEnv.sh` does.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::environment::Environment;
use super::{bitnami, official};
use crate::cli::options::ServerOptions;

const SCRIPTS: [&str; 2] = ["zookeeper-env.sh", "java.env"];
const SCRIPT_VARIABLES: [&str; 5] =
    ["JVMFLAGS", "SERVER_JVMFLAGS", "ZOOCFG", "ZOOPIDFILE", "ZOO_LOG_DIR"];

pub struct Sources {
    pub environment: Environment,
    /// None if the images' variables take its place.
    pub file: Option<PathBuf>,
    /// Whether the settings are where an image has them, as no zoo.cfg or directory was named.
    pub is_image: bool,
}

impl Sources {
    pub fn find(
        directory: Option<&Path>,
        file: Option<&Path>,
        options: &ServerOptions,
    ) -> Result<Self> {
        let mut environment = Environment::of_process();
        let of_images = match environment.path("ZOO_CONF_DIR") {
            Some(directory) => vec![directory],
            None => vec![official::CONF_DIR.into(), bitnami::CONF_DIR.into()],
        };
        // The images write a zoo.cfg where there is none. Elsewhere, a missing one is a mistake.
        let of_script = environment.path("ZOOCFGDIR").filter(|own| !of_images.contains(own));
        let needs_file = directory.is_none() && of_script.is_some();
        let names_directory = directory.is_some() || of_script.is_some();
        let directories =
            directory.map(Into::into).or(of_script).map_or(of_images, |own| vec![own]);
        for directory in &directories {
            run_scripts(directory, &mut environment)?;
        }

        let name = file.map(Into::into).or_else(|| environment.path("ZOOCFG"));
        let bare_name = name.clone().unwrap_or("zoo.cfg".into());
        let mut paths = directories.iter().map(|directory| directory.join(&bare_name));
        let found = paths.find(|path| may_exist(path));
        let is_image = !names_directory && name.is_none() && options.config.is_none();
        let missing = name.or(needs_file.then(|| directories[0].join(bare_name)));
        Ok(Self { environment, file: options.config.clone().or(found).or(missing), is_image })
    }

    /// Apache's first line, on the same stream.
    pub fn announce(&self) {
        _ = match &self.file {
            Some(file) => writeln!(io::stderr(), "Using config: {}", file.display()),
            None => writeln!(io::stderr(), "Using config: the environment, as there is no zoo.cfg"),
        };
    }
}

/// A file that may be there but is out of reach must be an error, not "no file".
fn may_exist(path: &Path) -> bool {
    path.try_exists().unwrap_or(true)
}

/// These scripts are where a JAAS file is often named, so going on without them is not safe.
fn run_scripts(directory: &Path, environment: &mut Environment) -> Result<()> {
    let scripts = SCRIPTS.map(|name| directory.join(name));
    let scripts: Vec<_> = scripts.into_iter().filter(|script| may_exist(script)).collect();
    let Some(first) = scripts.first() else { return Ok(()) };
    let values = SCRIPT_VARIABLES.map(|name| format!("\"${{{name}-}}\"")).join(" ");
    let program = format!(
        r#"for script; do "$BASH" -n "$script" || exit; . "$script"; done >&2
           printf '%s\0' {values}"#
    );
    let mut bash = Command::new("bash");
    bash.args(["-c", &program, "bash"]).args(&scripts).env("ZOOCFGDIR", directory);
    let output = bash.stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {} with bash", first.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let values: Vec<_> = text.split_terminator('\0').collect();
    ensure!(
        values.len() == SCRIPT_VARIABLES.len(),
        "{} in {} did not run to its end",
        SCRIPTS.join(" or "),
        directory.display(),
    );
    SCRIPT_VARIABLES.into_iter().zip(values).for_each(|(name, value)| environment.set(name, value));
    Ok(())
}
