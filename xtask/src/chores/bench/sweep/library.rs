//! A made-up build, whose solutions are as long as real ones and have as many values.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

pub(super) const SOLUTIONS: u32 = 85_000;
pub(super) const SHARDS: u32 = 388;
/// These make a file of 49 MB, as the largest real one is.
const IN_LARGEST: u32 = 12_500;

/// What all names share: 64 parameters, of which half are off.
pub(super) fn name_tail() -> String {
    let letter = |number: u8| char::from(b'A' + number);
    (0..64)
        .map(|n| {
            format!(
                "_PR{}{}{}{}",
                letter(n / 8),
                letter(n % 8),
                ["", "X"][usize::from(n % 4 == 0)],
                n % 2 * n
            )
        })
        .collect()
}

fn solution() -> Value {
    let numbered = |prefix: &'static str, count: u32| {
        (0..count).map(move |n| (format!("{prefix}{n}"), json!(n % 3)))
    };
    let of_type = (0..28).map(|n| json!({"type": format!("RepeatsTheType{n}"), "value": if n % 2 == 0 { json!("Half") } else { json!(false) }}));
    let of_size = [
        json!({"type": "TypesEqual", "value": ["Half", "Half", "Half", "Half", "Half"]}),
        json!({"type": "LeadingFree0SizesGreaterOrEqual", "value": 8}),
        json!({"type": "Free0SizeMultiple", "index": 0, "value": 8}),
        json!({"type": "BufferLoadOffsetLimitCheck", "value": {"ShiftPtrElemB": 8, "ShiftPtrElemA": 8, "DUorMT1": 64, "DUorMT0": 64}}),
        json!({"type": "GlobalSplitUCheckMinK", "value": [32, 2]}),
    ];
    let mut solution = json!({
        "name": "", "kernelName": "", "index": 0,
        "problemType": {
            "transA": false, "transB": true, "aType": "Half", "bType": "Half", "cType": "Half", "dType": "Half",
            "eType": "Half", "computeType": "Float", "computeInputType": "Half", "useBeta": true, "useE": false,
            "groupedGemm": false, "useGradient": false, "sparse": 0, "swizzleTensorA": false, "swizzleTensorB": false,
            "biasSrcWhiteList": [3], "biasDataTypeWhiteList": ["Float", "Half"],
        },
        "hardwarePredicate": {"type": "AMDGPU", "value": {"type": "Processor", "value": "gfx950"}},
        "problemPredicate": {"type": "And", "value": Vec::from_iter(of_type.chain(of_size))},
        "sizeMapping": {"macroTile": [128, 128, 1], "workGroup": [64, 4, 1], "depthU": 64, "globalSplitU": 2},
        "internalArgsSupport": {},
    });
    for (part, more) in [("problemType", 16), ("sizeMapping", 36), ("internalArgsSupport", 10)] {
        numbered("otherSetting", more).for_each(|(key, value)| solution[part][key] = value);
    }
    solution
}

/// Gives its size in bytes.
pub(super) fn write(folder: &Path) -> anyhow::Result<usize> {
    fs::create_dir(folder)?;
    let (mut solution, tail, mut total) = (solution(), name_tail(), 0);
    let end_of = |shard: u32| IN_LARGEST + (SOLUTIONS - IN_LARGEST) * shard / (SHARDS - 1);
    for shard in 0..SHARDS {
        let indices = shard.checked_sub(1).map_or(0, end_of)..end_of(shard);
        // A map of two, whose first value is a list with a length of 32 bits.
        let mut bytes =
            [&b"\x82\xa9solutions\xdd"[..], &(indices.len() as u32).to_be_bytes()].concat();
        for index in indices.clone() {
            let kernel = format!("Cijk{tail}_ID{index}x");
            let more = "_GSU1_GSUC0_GSUWGMRR0_SU0_SUM0_SUS128_WGM1_WGMXCC1_WGMXCCGn1";
            solution["name"] = format!("{kernel}{more}").into();
            (solution["kernelName"], solution["index"]) = (kernel.into(), index.into());
            rmp_serde::encode::write(&mut bytes, &solution)?;
        }
        let table =
            indices.map(|index| json!({"key": [256, 512, 1, index], "index": index, "speed": 0.5}));
        rmp_serde::encode::write(&mut bytes, "library")?;
        rmp_serde::encode::write(
            &mut bytes,
            &json!({"type": "Matching", "table": Vec::from_iter(table)}),
        )?;
        let kind =
            format!("HH_HH_HA_Bias_SAV_UA_Type_HH_HPA_V{shard}_Contraction_l_Ailk_Bjlk_Cijk_Dijk");
        fs::write(folder.join(format!("TensileLibrary_{kind}_gfx950.dat")), &bytes)?;
        total += bytes.len();
    }
    Ok(total)
}
