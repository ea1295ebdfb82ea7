//! Follows paths as Rust does. Where a file lies in its crate is not known, so a path that leaves
//! the file is matched against the names of the given files and of their top-level items.

use std::cell::RefCell;

use super::MAX_STEPS;
use super::index::{Index, Scope, Target, name_of};

/// Crates that none of the given files belongs to.
pub(super) const KNOWN_CRATES: [&str; 5] = ["core", "std", "libc", "roplat", "roplat_schema"];

impl Index {
    pub(super) fn resolve(&self, scope: &Scope, path: &syn::Path) -> Target {
        let mut names: Vec<_> = path
            .segments
            .iter()
            .map(|segment| name_of(&segment.ident))
            .collect();
        if let Some(this) = &scope.this
            && names[0] == "Self"
        {
            names[0].clone_from(this);
        }
        Lookup::new(self).path(scope.module, &names)
    }

    pub(super) fn resolve_globs(&mut self) {
        for module in 0..self.modules.len() {
            for path in std::mem::take(&mut self.modules[module].glob_paths) {
                let target = Lookup::new(self).path(module, &path);
                self.modules[module].globs.push(target);
            }
        }
    }
}

struct Lookup<'a> {
    index: &'a Index,
    /// The imports that are being followed, so that none is used to resolve itself.
    following: RefCell<Vec<(usize, String)>>,
}

/// The one thing that all `targets` are.
fn unique(targets: impl IntoIterator<Item = Target>) -> Option<Target> {
    targets.into_iter().reduce(|first, next| {
        if first == next {
            first
        } else {
            Target::Ambiguous
        }
    })
}

impl<'a> Lookup<'a> {
    fn new(index: &'a Index) -> Self {
        Self {
            index,
            following: RefCell::default(),
        }
    }

    fn path(&self, module: usize, names: &[String]) -> Target {
        let Some((first, rest)) = names.split_first() else {
            return Target::Crate;
        };
        let here = Target::Module(module);
        let start = match first.as_str() {
            "crate" => Some(Target::Crate),
            "self" => Some(here),
            name => self.member(&here, name).or_else(|| {
                if KNOWN_CRATES.contains(&name) {
                    None
                } else {
                    self.in_crate(name)
                }
            }),
        };
        let start = start.unwrap_or_else(|| Target::Outside(vec![first.clone()]));
        rest.iter().fold(start, |owner, name| match owner {
            Target::Outside(mut path) => {
                let found = if KNOWN_CRATES.contains(&path[0].as_str()) {
                    None
                } else {
                    self.elsewhere(module, name)
                };
                path.push(name.clone());
                found.unwrap_or(Target::Outside(path))
            }
            owner => self
                .member(&owner, name)
                .unwrap_or_else(|| Target::Outside(vec!["crate".into(), name.clone()])),
        })
    }

    /// `owner::name`, also through glob imports.
    fn member(&self, owner: &Target, name: &str) -> Option<Target> {
        let (mut owners, mut found, mut next) = (vec![owner], Vec::new(), 0);
        while let Some(&owner) = owners.get(next) {
            next += 1;
            match (self.own_member(owner, name), owner) {
                (Some(target), _) => found.push((*owner == Target::Crate, target)),
                (None, Target::Module(module)) => {
                    for glob in &self.index.modules[*module].globs {
                        if !owners.contains(&glob) {
                            owners.push(glob);
                        }
                    }
                }
                (None, _) => {}
            }
        }
        // What a module is known to have counts before what the crate may have.
        let best = found.iter().map(|(guessed, _)| *guessed).min()?;
        unique(
            found
                .into_iter()
                .filter(|(guessed, _)| *guessed == best)
                .map(|(_, target)| target),
        )
    }

    fn own_member(&self, owner: &Target, name: &str) -> Option<Target> {
        match owner {
            Target::Module(module) if name == "super" => Some(
                self.index.modules[*module]
                    .parent
                    .map_or(Target::Crate, Target::Module),
            ),
            Target::Crate if name == "super" => Some(Target::Crate),
            Target::Module(module) => self
                .item(*module, name)
                .or_else(|| self.import(*module, name)),
            Target::Type(scope, _) => self.item(scope.module, &scope.qualify(name)),
            Target::Crate => self.in_crate(name),
            Target::Ambiguous => Some(Target::Ambiguous),
            Target::Alias(_) | Target::Constant(_) | Target::Outside(_) => None,
        }
    }

    fn item(&self, module: usize, name: &str) -> Option<Target> {
        unique(self.index.modules[module].items.get(name)?.iter().cloned())
    }

    fn import(&self, module: usize, name: &str) -> Option<Target> {
        let paths = self.index.modules[module].imports.get(name)?;
        let import = (module, name.to_owned());
        if self.following.borrow().contains(&import) || self.following.borrow().len() == MAX_STEPS {
            return None;
        }
        self.following.borrow_mut().push(import);
        let target = unique(paths.iter().map(|path| self.path(module, path)));
        self.following.borrow_mut().pop();
        target
    }

    fn file(&self, name: &str) -> Option<Target> {
        self.index
            .files
            .iter()
            .find(|file| file.stem == name)
            .map(|file| Target::Module(file.module))
    }

    /// `crate::name`: what the crate's root has, else a file, else an item of some file.
    fn in_crate(&self, name: &str) -> Option<Target> {
        let files = self.index.files.iter();
        let roots = files
            .clone()
            .filter(|file| matches!(file.stem.as_str(), "lib" | "main"));
        unique(roots.filter_map(|root| self.own_member(&Target::Module(root.module), name)))
            .or_else(|| self.file(name))
            .or_else(|| unique(files.filter_map(|file| self.item(file.module, name))))
    }

    /// `name` in an unknown module or crate: a file, or what another crate's `lib.rs` has.
    fn elsewhere(&self, from: usize, name: &str) -> Option<Target> {
        let own_file = Target::Module(self.index.files[self.index.modules[from].file].module);
        self.file(name)
            .or_else(|| self.member(&self.file("lib").filter(|lib| *lib != own_file)?, name))
    }
}
