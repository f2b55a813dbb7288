//! What is compiled, and how.

use std::ffi::OsString;
use std::path::PathBuf;

use vxc::{BuildOptions, Request};

use crate::cells::printable;

#[derive(Clone, Default)]
pub struct Settings {
    pub file: PathBuf,
    pub build: BuildOptions,
    /// Whether the dumps have the standard library too.
    pub shows_library: bool,
    /// What the program is given when it runs.
    pub args: Vec<OsString>,
}

impl Settings {
    pub fn request(&self) -> Result<Request, String> {
        let mut request = self.build.request(&self.file)?;
        request.filter.library = self.shows_library;
        Ok(request)
    }

    /// The same with every pass turned on.
    pub fn with_all_passes(&self) -> Settings {
        let build = BuildOptions { disable_pass: Vec::new(), ..self.build.clone() };
        Settings { build, ..self.clone() }
    }

    pub fn with_pass_toggled(&self, name: &str) -> Settings {
        let mut settings = self.clone();
        let disabled = &mut settings.build.disable_pass;
        if disabled.extract_if(.., |it| it == name).count() == 0 {
            disabled.push(name.into());
        }
        settings
    }

    pub fn with_library_toggled(&self) -> Settings {
        Settings { shows_library: !self.shows_library, ..self.clone() }
    }

    /// The same at each level of optimisation: the option, what it is for, and the settings.
    pub fn alternatives(&self) -> Vec<(String, &'static str, Settings)> {
        let with = |build| Settings { build, ..self.clone() };
        let notes =
            ["no optimisation", "quick optimisation", "the default", "the most optimisation"];
        let levels = (0..).zip(notes).map(|(level, note)| {
            let build =
                BuildOptions { opt_level: Some(vxc::Level::Speed(level)), ..self.build.clone() };
            (format!("-O{level}"), note, with(build))
        });
        levels.collect()
    }

    pub fn file_name(&self) -> String {
        printable(&self.file.file_name().unwrap_or_default().to_string_lossy())
    }
}
