//! The files that the editor can see, with unsaved text over what is on disk, and their projects.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::mem;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lsp_types::Url;
use rayon::prelude::*;

use super::grouping::{self, Anchor};
use super::ide;
use crate::diagnostic::{FileId, Files};
use crate::input;

#[derive(Default)]
pub struct Workspace {
    /// The editor's, and those of files that were opened outside them.
    folders: BTreeSet<ProjectFolder>,
    documents: BTreeMap<PathBuf, OpenDocument>,
    projects: Vec<WorkspaceProject>,
    /// Whether `projects` is behind a change in which files there are, or in how they are grouped.
    needs_grouping: bool,
}

/// In this order, the first folder that holds a file is the outermost.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct ProjectFolder {
    /// Without its subfolders.
    is_shallow: bool,
    path: PathBuf,
}

struct OpenDocument {
    bytes: Vec<u8>,
    anchor: Anchor,
    /// Present while the editor has it open.
    buffer: Option<Buffer>,
    was_opened: bool,
}

#[derive(Clone)]
pub struct Buffer {
    /// As the editor spells it.
    pub uri: Url,
    pub version: i32,
}

pub struct WorkspaceProject {
    /// In order, which is that of their [`FileId`]s.
    pub paths: Vec<PathBuf>,
    /// Absent until something is asked of it.
    state: Option<ide::EditedProject>,
}

/// What is not a file has no folder, and so stands alone.
pub fn path_of(uri: &Url) -> PathBuf {
    let path = (uri.scheme() == "file").then(|| uri.to_file_path().ok());
    path.flatten().unwrap_or_else(|| uri.as_str().into())
}

impl Workspace {
    pub fn change_folders(&mut self, added: &[Url], removed: &[Url]) {
        let folder = |uri: &Url| ProjectFolder { is_shallow: false, path: path_of(uri) };
        self.folders.retain(|own| !removed.iter().map(folder).contains(own));
        self.folders.extend(added.iter().map(folder).filter(|it| it.path.is_absolute()));
        self.needs_grouping = true;
        self.reload();
    }

    /// Opens a buffer, or changes one.
    pub fn edit(&mut self, buffer: Buffer, text: String) {
        let path = path_of(&buffer.uri);
        if self.folder_of(&path).is_none() && !self.documents.contains_key(&path) {
            self.folders.extend(home_of(&path));
            self.needs_grouping = true;
            self.reload();
        }
        self.set(&path, text.into_bytes());
        if let Some(document) = self.documents.get_mut(&path) {
            (document.buffer, document.was_opened) = (Some(buffer), true);
        }
    }

    pub fn close(&mut self, uri: &Url) {
        let path = path_of(uri);
        if let Some(document) = self.documents.get_mut(&path) {
            document.buffer = None;
        }
        match self.folder_of(&path).and_then(|_| read(&path)) {
            Some(bytes) => self.set(&path, bytes),
            None => self.needs_grouping |= self.documents.remove(&path).is_some(),
        }
    }

    /// Whether a change on disk at `path`, which may be a folder, can have touched a project.
    pub fn is_affected_by(&self, path: &Path) -> bool {
        let holds_sources =
            || ProjectFolder { is_shallow: false, path: path.into() }.files().next();
        let mut data = self.projects().flat_map(|(_, project)| project.files().data_names());
        input::is_source(path)
            || data.any(|name| Path::new(name).file_name() == path.file_name())
            || self.documents.keys().any(|known| known.starts_with(path))
            || (path.is_dir() && holds_sources().is_some())
    }

    /// Catches up with the disk, for every file that is not open.
    pub fn reload(&mut self) {
        let paths: BTreeSet<_> = self.folders.iter().flat_map(ProjectFolder::files).collect();
        let count = self.documents.len();
        self.documents.retain(|path, it| it.buffer.is_some() || paths.contains(path));
        self.needs_grouping |= self.documents.len() < count;
        let closed = paths.into_par_iter().filter(|path| self.buffer(path).is_none());
        let contents: Vec<_> = closed.filter_map(|path| Some((read(&path)?, path))).collect();
        for (bytes, path) in contents {
            self.set(&path, bytes);
        }
        self.projects
            .iter_mut()
            .filter_map(|it| it.state.as_mut())
            .for_each(ide::EditedProject::reload_data);
    }

    fn set(&mut self, path: &Path, bytes: Vec<u8>) {
        let Some(document) = self.documents.get_mut(path) else {
            let anchor = Anchor::of(&bytes);
            let document = OpenDocument { bytes, anchor, buffer: None, was_opened: false };
            self.documents.insert(path.to_owned(), document);
            self.needs_grouping = true;
            return self.forget_project_of(path);
        };
        if document.bytes == bytes {
            return;
        }
        let anchor = Anchor::of(&bytes);
        self.needs_grouping |= mem::replace(&mut document.anchor, anchor) != anchor;
        document.bytes = bytes;
        let found =
            self.projects.iter_mut().find_map(|it| Some((it.id_of(path)?, it.state.as_mut()?)));
        match (found, str::from_utf8(&document.bytes)) {
            (Some((file, state)), Ok(text)) => state.edit(file, text),
            _ => self.forget_project_of(path),
        }
    }

    fn forget_project_of(&mut self, path: &Path) {
        for project in self.projects.iter_mut().filter(|it| it.id_of(path).is_some()) {
            project.state = None;
        }
    }

    /// Checks each project of which a file has been opened, or else `all`.
    pub fn check(&mut self, all: bool) {
        if mem::take(&mut self.needs_grouping) {
            self.group();
        }
        for project in &mut self.projects {
            let documents = project.paths.iter().map(|path| (path, &self.documents[path]));
            if project.state.is_none() && (all || documents.clone().any(|(_, it)| it.was_opened)) {
                let mut files = Files::default();
                let unreadable = documents.filter_map(|(path, document)| {
                    input::add(&mut files, &path.to_string_lossy(), document.bytes.clone())
                });
                let unreadable = unreadable.collect();
                project.state = Some(ide::EditedProject::new(files, unreadable));
            }
            project.state.iter_mut().for_each(ide::EditedProject::check);
        }
    }

    /// A project whose files are still the same keeps what is known about it.
    fn group(&mut self) {
        let mut known: BTreeMap<_, _> =
            self.projects.drain(..).map(|it| (it.paths, it.state)).collect();
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        for (path, document) in &self.documents {
            by_folder.entry(self.folder_of(path)).or_default().push((&**path, document.anchor));
        }
        let groups = by_folder.into_iter().flat_map(|(folder, files)| match folder {
            Some(folder) => grouping::projects(&folder.path, &files),
            None => files.into_iter().map(|file| vec![file]).collect(),
        });
        let projects = groups.map(|files| {
            let paths: Vec<_> = files.iter().map(|(path, _)| path.to_path_buf()).collect();
            WorkspaceProject { state: known.remove(&paths).flatten(), paths }
        });
        self.projects = projects.collect();
    }

    /// Those that have been checked.
    pub fn projects(&self) -> impl Iterator<Item = (&WorkspaceProject, &ide::EditedProject)> {
        self.projects.iter().filter_map(|project| Some((project, project.state.as_ref()?)))
    }

    pub fn was_opened(&self, project: &WorkspaceProject) -> bool {
        project.paths.iter().any(|path| self.documents.get(path).is_some_and(|it| it.was_opened))
    }

    pub fn buffer(&self, path: &Path) -> Option<&Buffer> {
        self.documents.get(path)?.buffer.as_ref()
    }

    pub fn uri_of(&self, path: &Path) -> Option<Url> {
        self.buffer(path).map(|it| it.uri.clone()).or_else(|| Url::from_file_path(path).ok())
    }

    fn folder_of(&self, path: &Path) -> Option<&ProjectFolder> {
        self.folders.iter().find(|folder| folder.holds(path))
    }
}

impl WorkspaceProject {
    pub fn id_of(&self, path: &Path) -> Option<FileId> {
        let index = self.paths.binary_search_by(|own| own.as_path().cmp(path)).ok()?;
        Some(FileId(index as u32))
    }
}

impl ProjectFolder {
    /// What cannot be read is passed over.
    fn files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let entries = input::walk(&self.path).max_depth(self.is_shallow.then_some(1)).build();
        entries.flatten().filter(input::is_source_file).map(ignore::DirEntry::into_path)
    }

    /// Whether `path` would be among its files, once saved.
    fn holds(&self, path: &Path) -> bool {
        path.strip_prefix(&self.path).is_ok_and(|rest| {
            let is_hidden = rest.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
            input::is_source(path) && !is_hidden && !(self.is_shallow && rest.iter().count() > 1)
        })
    }
}

/// For a file outside the editor's folders: the nearest folder above it with a `project` block, or
/// else its own, without what may be a whole disk of subfolders.
fn home_of(path: &Path) -> Option<ProjectFolder> {
    let shallow = |path: &Path| ProjectFolder { is_shallow: true, path: path.to_owned() };
    let own = path.parent().filter(|folder| folder.is_absolute())?;
    let is_anchor = |path: PathBuf| read(&path).is_some_and(|it| Anchor::of(&it) != Anchor::None);
    let root = own.ancestors().find(|folder| shallow(folder).files().any(is_anchor));
    Some(ProjectFolder { is_shallow: root.is_none(), ..shallow(root.unwrap_or(own)) })
}

/// Without a byte-order mark, which an editor does not count in positions.
fn read(path: &Path) -> Option<Vec<u8>> {
    let bytes = File::open(path).and_then(input::read_bytes).ok()?;
    Some(bytes.strip_prefix("\u{feff}".as_bytes()).map(<[u8]>::to_vec).unwrap_or(bytes))
}
