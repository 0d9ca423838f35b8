use std::{fs, path::Path};

use crate::{graph::Graph, read::read_crate};

/// Each file is `name: text`. Each circle is given as its imports.
#[track_caller]
fn check(files: &[&str], expected: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    for file in files {
        let (name, text) = file.split_once(": ").unwrap();
        let path = folder.path().join(name).with_extension("rs");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let name = |file: &Path| file.strip_prefix(&folder).unwrap().with_extension("").display().to_string();
    let circles = Graph::of(&read_crate(&folder.path().join("lib.rs")).unwrap()).circles();
    let shown = circles.iter().map(|circle| {
        let imports = circle.keys().map(|(from, to)| format!("{} > {}", name(from), name(to)));
        imports.collect::<Vec<_>>().join(", ")
    });
    assert_eq!(shown.collect::<Vec<_>>(), expected, "{files:#?}");
}

/// `b` imports `a`, so there is a circle if this text of `a` imports `b`.
#[track_caller]
fn check_text_of_a(text: &str, expected: &[&str]) {
    let lib = "lib: mod a; mod b; mod c; pub use b::{B as Renamed, make}; pub use c::*;";
    let b = "b: use crate::a::A; pub struct B(A); pub fn make() {} pub trait Extra {} generate!();";
    check(&[lib, &format!("a: pub struct A; {text}"), b, "c: pub use crate::b::*;"], expected);
}

#[test]
fn every_way_to_name_an_item_is_an_import() {
    for text in [
        "use crate::b::B;",
        "use super::b::{Extra as _};",
        "use crate::b::{self}; fn f(_: b::B) {}",
        "fn f() { crate::b::B::new(); }",
        "fn f() { use crate::b::make; }",
        "fn f(_: Vec<crate::b::B>) {}",
        "use crate::Renamed;",
        "use crate::B;",
        "use crate::b::Generated;",
        "use crate::b::*; fn f() { let make = make(); }",
        "use super::*; fn f(_: B) {}",
        "pub use crate::b::B; fn f(_: B) {}",
        "fn f() { println!(\"{:?}\", [crate::make()]); }",
        "struct S(#[serde(default = \"crate::make\")] u8);",
        "struct S(#[serde(with = \"crate::b\")] u8);",
        "mod inner { use super::super::b::B; }",
    ] {
        check_text_of_a(text, &["a > b, b > a"]);
    }
}

#[test]
fn these_are_no_imports() {
    for text in [
        "pub use crate::b::B;",
        "pub(crate) use crate::b::*;",
        "#[cfg(test)] mod tests { use crate::b::B; }",
        "#[cfg(test)] mod absent;",
        "use crate::b::*; struct B; fn f(_: B) {}",
        "use crate::b::*; use other::B; fn f(_: B) {}",
        "use crate::b::*; fn f(make: u8) -> u8 { make }",
        "use crate::b::*; fn f(a: A) { println!(\"{}\", a.make()); }",
        "/// See [`crate::b::B`].\nfn f() {}",
    ] {
        check_text_of_a(text, &[]);
    }
}

#[test]
fn a_parent_may_use_its_child_or_the_child_its_parent_but_not_both() {
    let child = "p/c: pub fn run(_: super::P) {}";
    check(&["lib: mod p;", "p/mod: mod c; pub use c::run; pub struct P;", child], &[]);
    check(&["lib: mod p;", "p: mod c; fn f() { c::run() }", "p/c: pub fn run() {}"], &[]);
    check(&["lib: mod p;", "p: mod c; pub struct P; fn f() { c::run(P) }", child], &["p/c > p, p > p/c"]);
}

#[test]
fn a_function_may_have_the_name_of_its_module() {
    let lib = "lib: mod a; mod run; pub use run::run;";
    check(&[lib, "a: use crate::run; pub struct A;", "run: pub fn run(_: crate::a::A) {}"], &["a > run, run > a"]);
}

#[test]
fn each_circle_is_reported_without_the_files_that_only_lead_to_it() {
    let files = [
        "lib: mod a; mod b; mod c; mod d; mod e; use a::A;",
        "a: pub struct A(crate::b::B);",
        "b: pub struct B(crate::c::C);",
        "c: pub struct C(crate::a::A, crate::d::D);",
        "d: pub struct D(crate::e::E);",
        "e: pub struct E(crate::d::D);",
    ];
    check(&files, &["a > b, b > c, c > a", "d > e, e > d"]);
}
