//! What must hold of each parser that was written here, whatever bytes it is given. A broken rule is a panic.

mod catalog;
mod replies;
mod requests;

pub use self::{
    catalog::{bundle, yaml},
    replies::{events, reply},
    requests::{expression, request, tokens},
};

#[test]
fn every_kept_input_passes() {
    type Check = fn(&[u8]);
    let targets: [(&str, Check); 7] = [
        ("bundle", bundle),
        ("events", events),
        ("expression", expression),
        ("reply", reply),
        ("request", request),
        ("tokens", tokens),
        ("yaml", yaml),
    ];
    for (name, check) in targets {
        for file in std::fs::read_dir(format!("kept/{name}")).unwrap() {
            let path = file.unwrap().path();
            println!("{}", path.display());
            check(&std::fs::read(path).unwrap());
        }
    }
}
