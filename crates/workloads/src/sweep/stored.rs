//! The files of a memory and of an update. Keys take five bytes each and states one or two, and
//! the keys stand together, so that git stores little more than what changed.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use eval_model::{IndexMap, names};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::memory::{Entry, Memory, Update};
use super::names::{Key, Part};

const VERSION: u64 = 1;
/// A million keys take a tenth of this.
pub const MEMORY_BYTES: u64 = 64 << 20;
/// By it the publisher knows an update among a run's kept files.
pub const UPDATE_EXTENSION: &str = "owlet-sweep";

/// A memory's path within [`names::SWEEPS`].
pub fn memory_file(suite: &str, name: &str) -> String {
    format!("{suite}/{name}.memory")
}

#[derive(Serialize, Deserialize)]
struct Head {
    version: u64,
    generation: u64,
    keys: usize,
    /// Of the body.
    sha256: String,
    causes: BTreeMap<String, String>,
    /// Most keys share their state with thousands.
    states: Vec<Entry>,
}

/// All text, because kept files are masked as text.
#[derive(Serialize, Deserialize)]
struct StoredUpdate {
    version: u64,
    name: String,
    part: Part,
    head: Head,
    body: String,
}

impl Memory {
    /// A line of JSON, and then the body.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (head, body) = self.pack();
        [json(&head), body].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let end = bytes.iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |end| end + 1);
        Self::unpack(parse(&bytes[..end])?, &bytes[end..])
    }

    /// The body is each key's distance from the one before, and then each key's state.
    fn pack(&self) -> (Head, Vec<u8>) {
        let mut states: IndexMap<&Entry, ()> = IndexMap::default();
        let (mut body, mut last) = (Vec::new(), 0);
        for &Key(key) in self.entries.keys() {
            push_number(&mut body, key - std::mem::replace(&mut last, key));
        }
        for entry in self.entries.values() {
            push_number(&mut body, states.insert_full(entry, ()).0 as u64);
        }
        let head = Head {
            version: VERSION,
            generation: self.generation,
            keys: self.entries.len(),
            sha256: names::digest(&body),
            causes: self.causes.clone(),
            states: states.into_keys().cloned().collect(),
        };
        (head, body)
    }

    fn unpack(head: Head, mut body: &[u8]) -> Result<Self, String> {
        if names::digest(body) != head.sha256 {
            return Err(damaged("its checksum differs"));
        }
        let mut numbers = std::iter::from_fn(|| take_number(&mut body));
        let keys = numbers.by_ref().take(head.keys).scan(0u64, |key, step| {
            *key = key.checked_add(step).filter(|&key| key <= Key::MOST)?;
            Some(Key(*key))
        });
        let keys: Vec<_> = keys.collect();
        let states = numbers.map_while(|state| head.states.get(state as usize).cloned());
        let entries: BTreeMap<_, _> = keys.into_iter().zip(states).collect();
        if entries.len() != head.keys {
            return Err(damaged("some keys are missing"));
        }
        Ok(Self { generation: head.generation, entries, causes: head.causes })
    }
}

impl Update {
    pub fn to_bytes(&self) -> Vec<u8> {
        let (head, body) = self.memory.pack();
        let (name, body) = (self.name.clone(), STANDARD.encode(body));
        json(&StoredUpdate { version: VERSION, name, part: self.part, head, body })
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let StoredUpdate { name, part, head, body, .. } = parse(bytes)?;
        if !names::is_safe(&name) {
            return Err(damaged("its name cannot be a file's"));
        }
        let memory = Memory::unpack(head, &STANDARD.decode(body).map_err(damaged)?)?;
        Ok(Self { name, part, memory })
    }
}

fn json(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).expect("it has only text keys");
    line.push(b'\n');
    line
}

fn parse<T: DeserializeOwned>(line: &[u8]) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    match serde_json::from_slice(line).map_err(damaged)? {
        Versioned { version: VERSION } => serde_json::from_slice(line).map_err(damaged),
        Versioned { version } => {
            Err(format!("it has version {version}, which is newer; upgrade Owlet"))
        }
    }
}

fn damaged(how: impl std::fmt::Display) -> String {
    format!("it is damaged ({how}); restore an earlier copy, or delete it to start afresh")
}

/// As LEB128.
fn push_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(9).position(|&byte| byte < 0x80)?;
    let digits = bytes.split_off(..=last)?;
    Some(digits.iter().rev().fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f)))
}
