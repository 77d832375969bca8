//! Base64, CSV, URLs and hashes.

use base64::Engine;
use base64::alphabet::STANDARD as ALPHABET;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};
use rustc_hash::FxHashSet;
use sha2::Digest;
use uuid::Uuid;

use super::call::{Call, Fallible, unsure_text};
use crate::terraform::values::{FailureKind, Outcome, Ty, Val};

pub fn as_base64(bytes: &[u8]) -> Val {
    Val::string(&STANDARD.encode(bytes))
}

pub fn as_hex(bytes: &[u8]) -> Val {
    Val::string(&hex::encode(bytes))
}

/// Go passes over line ends and unused bits.
fn decoded(call: &Call) -> Fallible<Vec<u8>> {
    let lenient = GeneralPurpose::new(&ALPHABET, PAD.with_decode_allow_trailing_bits(true));
    let bytes = lenient.decode(call.text(0).replace(['\r', '\n'], ""));
    bytes.map_err(|_| call.bad(0, "is not Base64"))
}

pub fn base64_encode(call: &Call) -> Outcome {
    Ok(as_base64(call.text(0).as_bytes()))
}

pub fn base64_decode(call: &Call) -> Outcome {
    let text = String::from_utf8(decoded(call)?);
    Ok(Val::string(
        &text.map_err(|_| call.bad(0, "does not decode to UTF-8"))?,
    ))
}

/// Encodings other than Unicode's are unsure.
pub fn text_encode(call: &Call) -> Outcome {
    let units = call.text(0).encode_utf16();
    Ok(as_base64(&match &*call.text(1).to_ascii_uppercase() {
        "UTF-8" => call.text(0).into(),
        "UTF-16LE" => units.flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        "UTF-16BE" => units.flat_map(u16::to_be_bytes).collect(),
        _ => return Ok(unsure_text()),
    }))
}

pub fn text_decode(call: &Call) -> Outcome {
    let bytes = decoded(call)?;
    let from_units = |unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => {
            String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok()
        }
        _ => None,
    };
    let text = match &*call.text(1).to_ascii_uppercase() {
        "UTF-8" => String::from_utf8(bytes.clone()).ok(),
        "UTF-16LE" => from_units(u16::from_le_bytes),
        "UTF-16BE" => from_units(u16::from_be_bytes),
        _ => None,
    };
    Ok(text.map_or_else(unsure_text, |text| Val::string(&text)))
}

pub fn url_encode(call: &Call) -> Outcome {
    let encoded: String = url::form_urlencoded::byte_serialize(call.text(0).as_bytes()).collect();
    Ok(Val::string(
        &encoded.replace('*', "%2A").replace("%7E", "~"),
    ))
}

pub fn hex_digest<D: Digest>(call: &Call) -> Outcome {
    Ok(as_hex(&D::digest(call.text(0))))
}

pub fn base64_digest<D: Digest>(call: &Call) -> Outcome {
    Ok(as_base64(&D::digest(call.text(0))))
}

pub fn uuid_v5(call: &Call) -> Outcome {
    let namespace = match call.text(0) {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::parse_str(other).map_err(|_| call.bad(0, "is not a namespace"))?,
    };
    let uuid = Uuid::new_v5(&namespace, call.text(1).as_bytes());
    Ok(Val::string(&uuid.to_string()))
}

pub fn csv_decode(call: &Call) -> Outcome {
    let text = call.text(0).replace("\r\n", "\n");
    // The crate drops a byte order mark and ends a line at a lone CR, and Go does neither.
    if text.starts_with('\u{feff}') || text.contains('\r') || has_stray_quote(&text) {
        return Ok(Val::unsure());
    }
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes());
    let mut records = reader.records();
    let fails = |problem: &str| call.fails(FailureKind::InvalidText, problem);
    let names =
        (records.next().and_then(Result::ok)).ok_or_else(|| fails("gets no header line"))?;
    let names: Vec<_> = names.iter().map(Val::key).collect();
    if names.iter().collect::<FxHashSet<_>>().len() < names.len() {
        return Err(fails("gets a header that names a column twice"));
    }
    let mut rows = Vec::new();
    for record in records {
        let record = record.map_err(|error| {
            let line = error.position().map_or(0, csv::Position::line);
            fails(&format!(
                "finds another number of fields on line {line} than in the header"
            ))
        })?;
        let fields = names.iter().cloned().zip(record.iter().map(Val::string));
        rows.push(call.built(Val::object(fields))?);
    }
    let row_type = Ty::object(names.into_iter().map(|name| (name, Ty::String)));
    Ok(Val::list(row_type, rows))
}

/// Whether a quote stands within a field, or is not closed. Go refuses that, and the crate not.
fn has_stray_quote(text: &str) -> bool {
    let pieces: Vec<&str> = text.split('"').collect();
    let is_edge = |letter: Option<char>| matches!(letter, None | Some(',' | '\n'));
    let mut unquoted = pieces.iter().enumerate().step_by(2);
    pieces.len().is_multiple_of(2)
        || unquoted.any(|(position, piece)| {
            (position > 0 && !is_edge(piece.chars().next()))
                || (position + 1 < pieces.len() && !is_edge(piece.chars().last()))
        })
}
