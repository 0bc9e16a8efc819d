//! The forms of a library, and its damage.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use proptest::prelude::*;
use serde_json::json;

use super::made::{pack, path, shard, solutions, write, write_master};
use super::*;

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut stream = ZlibEncoder::new(Vec::new(), Compression::fast());
    stream.write_all(bytes).unwrap();
    stream.finish().unwrap()
}

/// Format 2, after `edit` has had its list of places.
fn indexed(solutions: &[Value], version: u8, edit: fn(&mut Vec<u64>)) -> Vec<u8> {
    let (mut places, mut blob) = (Vec::new(), Vec::new());
    for solution in solutions {
        let packed = pack(solution);
        places.extend([
            solution["index"].as_u64().unwrap(),
            blob.len() as u64,
            packed.len() as u64,
        ]);
        blob.extend(packed);
    }
    edit(&mut places);
    let mut bytes = pack(&json!({"format_version": version, "solutions_index": places}));
    bytes[0] += 1;
    let length = (blob.len() as u32).to_be_bytes();
    [&bytes[..], &pack(&"solutions_blob"), &[0xc6], &length, &blob].concat()
}

/// The library of one file with this ending.
fn of_file(ending: &str, bytes: &[u8]) -> Result<Library, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(format!("TensileLibrary_A_gfx950.{ending}")), bytes).unwrap();
    read(folder.path()).map_err(|damage| damage.to_string())
}

fn indices(library: &Library) -> Vec<u32> {
    let mut indices: Vec<_> = library.solutions.iter().map(|solution| solution.index).collect();
    indices.sort_unstable();
    indices
}

#[track_caller]
fn is_refused(folder: &Path, words: &[&str]) {
    let damage = read(folder).unwrap_err().to_string();
    assert!(words.iter().all(|word| damage.contains(word)), "{damage}");
}

#[test]
fn every_form_gives_the_same_solutions() {
    let all = solutions(7, ["A", "B", "C"]);
    let forms = [
        ("dat", shard(&all)),
        ("dat.zlib", zlib(&shard(&all))),
        ("dat", indexed(&all, 2, |_| ())),
        ("dat.zlib", zlib(&indexed(&all, 2, |_| ()))),
    ];
    let read = forms.map(|(ending, bytes)| of_file(ending, &bytes).unwrap());
    assert_eq!(indices(&read[0]), [7, 8, 9]);
    assert!(
        read.iter().all(|it| format!("{:?}", it.solutions) == format!("{:?}", read[0].solutions))
    );
    assert!(read[0].notes[0].contains("no TensileLibrary_lazy_gfx950.dat"));
}

#[test]
fn only_the_targets_files_are_read_and_a_compressed_one_wins() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("gfx950");
    write(&folder, "A", &solutions(0, ["old"]));
    fs::write(folder.join("TensileLibrary_A_gfx950.dat.zlib"), zlib(&shard(&solutions(5, ["A"]))))
        .unwrap();
    for other in [
        "TensileLibrary_A_gfx9501.dat",
        "._TensileLibrary_B_gfx950.dat",
        "hipblasltExtOpLibrary.dat",
    ] {
        fs::write(folder.join(other), "not ours").unwrap();
    }
    write_master(&folder, &["A"]);
    let library = read(root.path()).unwrap();
    assert_eq!((indices(&library), &library.folder, library.notes.len()), (vec![5], &folder, 0));

    let other = Library::read(&folder, "gfx95", Part::WHOLE).unwrap_err().to_string();
    assert!(other.contains("it has those of gfx950, gfx9501, so check --target"), "{other}");
}

#[test]
fn a_missing_doubled_empty_or_foreign_shard_is_named() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path();
    write(folder, "A", &solutions(0, ["A", "B"]));
    write_master(folder, &["A", "B"]);
    is_refused(folder, &["TensileLibrary_B_gfx950.dat is missing", "lazy_gfx950.dat names it"]);
    write(folder, "B", &solutions(1, ["C"]));
    is_refused(folder, &["_A_gfx950.dat and ", "_B_gfx950.dat both hold solution 1"]);
    write(folder, "B", &[solutions(2, ["C"]), solutions(2, ["D"])].concat());
    is_refused(folder, &["_B_gfx950.dat holds solution 2 twice"]);
    write(folder, "B", &[]);
    is_refused(folder, &["_B_gfx950.dat holds no solutions"]);

    write(folder, "B", &solutions(2, ["C"]));
    let mapping = |first: u32| {
        let names =
            [(0, "TensileLibrary_A_gfx950"), (first, "TensileLibrary_B_gfx950"), (90, "X_gfx942")];
        let file = folder.join("TensileLiteLibrary_lazy_Mapping.dat");
        fs::write(file, pack(&BTreeMap::from(names))).unwrap();
    };
    mapping(50);
    is_refused(folder, &["_B_gfx950.dat starts at solution 2, and not at 50"]);
    mapping(2);
    assert_eq!(indices(&read(folder).unwrap()), [0, 1, 2]);

    fs::remove_file(path(folder, "A")).unwrap();
    fs::remove_file(path(folder, "B")).unwrap();
    write_master(folder, &[]);
    is_refused(folder, &["lazy_gfx950.dat holds no solutions"]);
}

#[test]
fn a_file_that_is_cut_anywhere_or_written_twice_is_named() {
    let all = solutions(0, ["A"]);
    for (ending, whole) in
        [("dat", shard(&all)), ("dat", indexed(&all, 2, |_| ())), ("dat.zlib", zlib(&shard(&all)))]
    {
        for length in 0..whole.len() {
            let damage = of_file(ending, &whole[..length]).unwrap_err();
            assert!(
                damage.contains(&format!("_A_gfx950.{ending} is cut off")),
                "{length}: {damage}"
            );
        }
        assert!(of_file(ending, &whole.repeat(2)).unwrap_err().contains("goes on after its end"));
    }
}

#[test]
fn a_hostile_length_depth_or_index_is_refused() {
    let start = [&[0x81][..], &pack(&"solutions")].concat();
    let in_tree = |tail: &[u8]| [&[0x81][..], &pack(&"library"), tail].concat();
    let all = solutions(0, ["A", "B"]);
    let long_name = solutions(0, ["A".repeat(5000)]);
    let hostile = [
        ([&start[..], &[0xdd, 0xff, 0xff, 0xff, 0xff]].concat(), "length beyond its end"),
        (in_tree(&[0xdb, 0xff, 0xff, 0xff, 0xff]), "length beyond its end"),
        (in_tree(&[0xc6, 0xff, 0xff, 0xff, 0xff]), "length beyond its end"),
        (in_tree(&[0xc9, 0xff, 0xff, 0xff, 0xff, 1]), "length beyond its end"),
        (in_tree(&[0x91; 100_000]), "depth limit"),
        (indexed(&all, 3, |_| ()), "has format 3, and this Owlet reads up to 2"),
        (indexed(&all, 2, |places| places[4] = u32::MAX.into()), "beyond its end"),
        (indexed(&all, 2, |places| places[3] = 9), "lists solution 9, but holds 1"),
        (indexed(&all, 2, |places| places.truncate(3)), "does not cover"),
        (shard(&[json!({"index": 1})]), "missing field `name`"),
        (shard(&long_name), "over 4000 bytes"),
        (b"<html>404</html>".to_vec(), "expected a map with `solutions`"),
    ];
    for (bytes, words) in hostile {
        let damage = of_file("dat", &bytes).unwrap_err();
        assert!(damage.contains("_A_gfx950.dat ") && damage.contains(words), "{words}: {damage}");
    }
}

#[test]
fn a_bomb_or_a_huge_file_is_refused_at_the_limit() {
    // A flushed block does not depend on its place, so a terabyte would take no longer to make.
    let mut stream = ZlibEncoder::new(Vec::new(), Compression::best());
    let mut block = || {
        stream.write_all(&[0; 1 << 20]).and_then(|()| stream.flush()).unwrap();
        std::mem::take(stream.get_mut())
    };
    let bomb = [block(), block().repeat(8000)].concat();
    assert!(of_file("dat.zlib", &bomb).unwrap_err().contains("inflates to over 256 MiB"));

    let folder = tempfile::tempdir().unwrap();
    fs::File::create(path(folder.path(), "A")).unwrap().set_len(1 << 33).unwrap();
    is_refused(folder.path(), &["has over 256 MiB"]);
}

#[test]
fn new_machine_code_is_a_new_build() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "A", &solutions(0, ["A"]));
    let build_with = |name: &str, code: &str| {
        fs::write(folder.path().join(name), code).unwrap();
        read(folder.path()).unwrap().build().unwrap()
    };
    let first = build_with("TensileLibrary_A_gfx950.co", "one");
    assert_eq!(build_with("TensileLibrary_A_gfx942.co", "another target's"), first);
    assert_ne!(build_with("TensileLibrary_A_gfx950.co", "two"), first);
}

#[test]
fn the_parts_share_out_every_solution() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "A", &solutions(0, (0..300).map(|n| format!("N{n}x"))));
    let parts =
        Part::all(3).map(|part| indices(&Library::read(folder.path(), "gfx950", part).unwrap()));
    let mut all: Vec<_> = parts.inspect(|part| assert!(part.len() > 75)).flatten().collect();
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(0..300));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_changed_byte_is_read_or_refused_by_name(place: prop::sample::Index, byte: u8, is_indexed: bool) {
        let all = solutions(0, ["A", "B"]);
        let mut bytes = if is_indexed { indexed(&all, 2, |_| ()) } else { shard(&all) };
        *place.get_mut(&mut bytes) = byte;
        match of_file("dat", &bytes) {
            Ok(library) => prop_assert_eq!(library.solutions.len(), 2),
            Err(damage) => prop_assert!(damage.contains("_A_gfx950.dat"), "{}", damage),
        }
    }
}
