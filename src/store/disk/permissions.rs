//! Who may open a store's files: at first its owner alone, and then whoever may open its database.

use std::{fs, io, path::Path};

pub const DATABASE: &str = "store.redb";

/// Makes a directory, and any above it. A new one is for its owner alone.
pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    dir.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)
}

/// Opens a file for writing. A new one is for its owner alone.
pub fn private_file() -> fs::OpenOptions {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true);
    options
}

/// Opens, or makes, a file of the store in `dir` that is only ever locked.
pub fn lock_file(dir: &Path, name: &str) -> io::Result<fs::File> {
    let (path, mut options) = (dir.join(name), private_file());
    let is_new = !path.exists();
    let file = options.truncate(false).open(&path)?;
    if is_new {
        // Whoever cannot give it away still has it.
        let _ = share(dir, &path);
    }
    Ok(file)
}

/// Gives `path`, and all beneath it, the owner, group and permissions of the database in `dir`.
pub fn share(dir: &Path, path: &Path) -> io::Result<()> {
    let (database, own) = (fs::metadata(dir.join(DATABASE))?, fs::symlink_metadata(path)?);
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
        let mode = database.mode() & 0o666;
        let mode = if own.is_dir() { mode | (mode & 0o444) >> 2 } else { mode };
        if (own.uid(), own.gid()) != (database.uid(), database.gid()) {
            // Only root gives a file away. A member of the group can still keep it in the group.
            let _ = lchown(path, Some(database.uid()), Some(database.gid()))
                .or_else(|_| lchown(path, None, Some(database.gid())));
        }
        if own.mode() & 0o777 != mode && !own.is_symlink() {
            fs::set_permissions(path, fs::Permissions::from_mode(mode))?;
        }
    }
    #[cfg(not(unix))]
    drop(database);
    if own.is_dir() {
        // Another member's files are shared already, and are not ours to change.
        fs::read_dir(path)?.flatten().for_each(|entry| drop(share(dir, &entry.path())));
    }
    Ok(())
}
