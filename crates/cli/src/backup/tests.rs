use std::{
    fs,
    io::{self, Read},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    folder::{Folder, read_json, write_whole},
    parts,
};
use crate::tests::said;

fn folder_with(parts: &[Value]) -> (TempDir, Folder) {
    let root = tempfile::tempdir().unwrap();
    let folder = said(Folder::of(root.path(), "acct_1")).unwrap();
    said(folder.create()).unwrap();
    for (number, part) in parts.iter().enumerate() {
        fs::write(folder.part(number), part.to_string()).unwrap();
    }
    (root, folder)
}

/// What a gateway is sent from the number `first` on.
fn sent_from(folder: &Folder, first: usize) -> Vec<Value> {
    let mut sent = Vec::new();
    let outcome = parts::each_from(folder, first, |number, file| {
        assert!(file.metadata()?.len() <= 6 << 20);
        let part = read_json(file)?;
        assert_eq!((number, &part["number"]), (first + sent.len(), &json!(number)));
        sent.push(part);
        Ok(())
    });
    said(outcome).unwrap();
    sent
}

#[test]
fn a_name_from_the_gateway_cannot_leave_the_folder() {
    let (root, folder) = folder_with(&[]);
    for name in ["", "..", "../a", "a\\b", "c:", "a+b", "é"] {
        assert!(Folder::of(root.path(), name).is_err() && folder.blob(name).is_err(), "{name}");
    }
    assert_eq!(said(folder.blob("/runs/a-1")).unwrap(), root.path().join("acct_1/blobs/+runs+a-1"));
}

#[test]
fn blobs_are_listed_by_their_own_names_and_other_files_are_not() {
    let (root, folder) = folder_with(&[]);
    let blobs = root.path().join("acct_1/blobs");
    for file in [said(folder.blob("runs/a")).unwrap(), blobs.join(".DS_Store"), blobs.join("runs+b.partial")] {
        fs::write(file, "").unwrap();
    }
    assert_eq!(said(folder.blob_names()).unwrap(), ["runs/a"]);
    fs::remove_dir_all(blobs).unwrap();
    assert_eq!(said(folder.blob_names()).unwrap(), [""; 0]);
}

#[cfg(unix)]
#[test]
fn only_its_owner_may_read_an_accounts_folder() {
    use std::os::unix::fs::PermissionsExt;
    let (root, _) = folder_with(&[]);
    assert_eq!(root.path().join("acct_1").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_download_that_breaks_leaves_the_file_as_it_was() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    let (_root, folder) = folder_with(&[json!("whole")]);
    for number in [0, 1] {
        assert!(write_whole(&folder.part(number), b"half".chain(Broken)).is_err());
    }
    assert_eq!((folder.parts(), said(read_json(&folder.part(0))).unwrap()), (1, json!("whole")));
}

#[test]
fn parts_end_at_the_first_that_is_missing() {
    let parts = [0, 1, 2, 3].map(|number| json!({"number": number}));
    let (_root, folder) = folder_with(&parts);
    fs::remove_file(folder.part(2)).unwrap();
    assert_eq!(sent_from(&folder, 0), parts[..2]);
    assert_eq!(sent_from(&folder, 1), parts[1..2]);
    said(folder.remove_parts()).unwrap();
    assert!(!folder.part(0).exists() && !folder.part(1).exists());
}

#[test]
fn a_part_that_is_too_large_goes_in_pieces_that_add_up_to_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let rows: Vec<Value> = (0..35).map(|id| json!([id, "x".repeat(random.usize(180_000..220_000))])).collect();
    let tables = json!([{"name": "runs", "rows": rows, "deleted": [7]}, {"name": "keys", "rows": [], "deleted": [8]}]);
    let large = json!({"number": 1, "format": 1, "account": "row", "tables": tables});
    let (_root, folder) = folder_with(&[json!({"number": 0}), large, json!({"number": 2, "is_last": true})]);

    let sent = sent_from(&folder, 0);
    let [_, pieces @ .., last_piece, last_part] = &sent[..] else { panic!("it was not split") };
    let all = |field: &str| -> Vec<Value> {
        pieces.iter().flat_map(|piece| piece["tables"][0][field].as_array().unwrap().clone()).collect()
    };
    assert!(all("rows") == rows);
    // A deletion that came again could take a row that an earlier piece has brought.
    assert_eq!(all("deleted"), [7, 8]);
    assert!(pieces.iter().all(|piece| piece["account"].is_null() && piece["format"] == 1));
    assert_eq!((&last_piece["account"], &last_part["is_last"]), (&json!("row"), &json!(true)));
    assert!(sent_from(&folder, 5) == sent[5..], "a restore that goes on sends the same pieces");
}
