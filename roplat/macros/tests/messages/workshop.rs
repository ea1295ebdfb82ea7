//! A directory in which sources are generated, compiled and run.

use std::path::PathBuf;
use std::process::Command;

use roplat_codegen::{Error, Generator, Output};
use tempfile::TempDir;

const STRICT: &str =
    "-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wcast-qual -Werror";

pub struct Workshop(TempDir);

impl Workshop {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes the files, given by name and text, and generates both languages beside them.
    pub fn generate(&self, files: &[(&str, &str)]) -> Result<Vec<Output>, Error> {
        let paths = files.iter().map(|(name, text)| self.write(name, text));
        Generator::new(paths)
            .cpp(self.0.path())
            .python(self.0.path())
            .run()
    }

    /// Runs a command line of plain words, and returns what it printed.
    pub fn run(&self, line: &str) -> Vec<u8> {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        let output = command.args(words).current_dir(&self.0).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run `{line}`: {error}"));
        let said = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(
            output.status.success(),
            "`{line}` failed:\n{}",
            said.join("\n")
        );
        output.stdout
    }

    pub fn c(&self, source: &str) -> Vec<u8> {
        self.write("main.c", source);
        self.run(&format!("cc -std=c11 {STRICT} main.c -o main"));
        self.run("./main")
    }

    pub fn cpp(&self, standard: u32, source: &str) -> Vec<u8> {
        self.write("main.cpp", source);
        self.run(&format!(
            "c++ -std=c++{standard} -O2 {STRICT} -Wold-style-cast main.cpp -o main"
        ));
        self.run("./main")
    }

    pub fn python(&self, source: &str) -> Vec<u8> {
        self.write("main.py", source);
        self.run("python3 -W error main.py")
    }
}
