//! The atomic write.

use std::fs;
use std::io::Error;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use klift_workflow::Output;

use crate::assert_mentions;

fn output(path: &Path) -> Output {
    Output::new(path, &[""; 0]).unwrap()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    fs::write(&path, "old").unwrap();
    let failed = output(&path)
        .write(|writer| writer.write_all(&[0; 1 << 16]).and(Err(Error::other("full"))));
    assert_mentions(failed.unwrap_err(), &["model.json", "full"]);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let (path, usual) = (folder.path().join("new"), folder.path().join("usual"));
    fs::write(&usual, "").unwrap();
    output(&path).write(|_| Ok(())).unwrap();
    assert_eq!(mode(&path), mode(&usual));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    output(&path).write(|_| Ok(())).unwrap();
    assert_eq!(mode(&path), 0o640);
}

#[test]
fn a_link_is_written_through_and_never_onto_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let (link, file) = (folder.path().join("latest"), folder.path().join("v1"));
    symlink("v1", &link).unwrap();
    output(&link).write(|writer| writer.write_all(b"new")).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), b"new");
    assert_mentions(Output::new(&link, &[&file]).unwrap_err(), &["latest", "also an input"]);
}

#[test]
fn a_path_that_cannot_be_written_fails_before_the_work() {
    let folder = tempfile::tempdir().unwrap();
    assert_mentions(Output::new(folder.path(), &[""; 0]).unwrap_err(), &["is a folder"]);
    assert_mentions(
        Output::new(&folder.path().join("no/m"), &[""; 0]).unwrap_err(),
        &["folder does not exist"],
    );
    assert!(output(Path::new("/dev/stdout")).is_standard());
}
