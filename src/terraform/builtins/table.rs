//! One row for each function: what it takes and gives, and how it is computed.

use md5::Md5;
use sha1::Sha1;
use sha2::{Sha256, Sha512};

use super::call::{Call, unsure_text};
use super::{
    conversions, dates, encodings, files, format, json, lists, maps, networks, numbers, patterns,
    sets, text, yaml,
};
use crate::terraform::values::{Outcome, Ty, Val};
use Parameter::{Any, AnyOrNull, Bool, Bools, List, ListsByKey, Number, Numbers, Set, Text, Texts};

#[derive(Clone, Copy)]
pub struct Row {
    pub parameters: &'static [Parameter],
    /// That of any number of further arguments.
    pub rest: Option<Parameter>,
    pub gives: Parameter,
    pub needs: Needs,
    /// It puts the marks on its result by itself. Any other result gets all of its arguments'.
    pub minds_marks: bool,
    pub compute: fn(&Call) -> Outcome,
}

/// A type. Only `AnyOrNull` takes a null.
#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    Any,
    AnyOrNull,
    Bool,
    Number,
    Text,
    Bools,
    Numbers,
    Texts,
    List,
    Set,
    ListsByKey,
}

/// What must be known of the arguments. Without it the result is unsure.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    /// All of their parts and types.
    Values,
    /// As `Values`, but they may be absolute paths in the checkout.
    ValuesOrPaths,
    /// Their keys or lengths. The function moves elements without looking at them.
    Shapes,
    Nothing,
}

impl Parameter {
    pub fn ty(self) -> Ty {
        match self {
            Any | AnyOrNull => Ty::Any,
            Bool => Ty::Bool,
            Number => Ty::Number,
            Text => Ty::String,
            Bools => Ty::list(Ty::Bool),
            Numbers => Ty::list(Ty::Number),
            Texts => Ty::list(Ty::String),
            List => Ty::list(Ty::Any),
            Set => Ty::set(Ty::Any),
            ListsByKey => Ty::map(Ty::list(Ty::String)),
        }
    }
}

fn of(parameters: &'static [Parameter], gives: Parameter, compute: fn(&Call) -> Outcome) -> Row {
    Row {
        parameters,
        rest: None,
        gives,
        needs: Needs::Values,
        minds_marks: false,
        compute,
    }
}

impl Row {
    fn and_more(self, rest: Parameter) -> Self {
        let rest = Some(rest);
        Self { rest, ..self }
    }

    fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    fn on_paths(self) -> Self {
        self.needing(Needs::ValuesOrPaths)
    }

    fn minding_marks(self) -> Self {
        Self {
            minds_marks: true,
            ..self
        }
    }

    /// It moves elements about, and each keeps its own marks.
    fn moving(self) -> Self {
        self.needing(Needs::Shapes).minding_marks()
    }

    fn converting(self) -> Self {
        self.needing(Needs::Nothing).minding_marks()
    }
}

/// The result is a new one each time, or depends on how Go compresses or on a private key.
fn unforeseeable(_: &Call) -> Outcome {
    Ok(unsure_text())
}

pub fn row(name: &str) -> Option<Row> {
    Some(match name {
        "abs" => of(&[Number], Number, |call| {
            Ok(Val::number(call.number(0).abs()))
        }),
        "ceil" => of(&[Number], Number, numbers::ceil),
        "floor" => of(&[Number], Number, numbers::floor),
        "log" => of(&[Number, Number], Number, numbers::log),
        "max" => of(&[Number], Number, numbers::max).and_more(Number),
        "min" => of(&[Number], Number, numbers::min).and_more(Number),
        "parseint" => of(&[Any, Number], Number, numbers::parse_int),
        "pow" => of(&[Number, Number], Number, numbers::pow),
        "range" => of(&[Number], Numbers, numbers::range).and_more(Number),
        "signum" => of(&[Number], Number, numbers::signum),
        "sum" => of(&[Any], Number, numbers::sum),

        "chomp" => of(&[Text], Text, text::chomp).on_paths(),
        "endswith" => of(&[Text, Text], Bool, text::ends_with),
        "format" => of(&[Text], Text, format::format)
            .and_more(AnyOrNull)
            .on_paths(),
        "formatlist" => {
            (of(&[Text], Texts, format::format_list).and_more(AnyOrNull)).needing(Needs::Shapes)
        }
        "indent" => of(&[Number, Text], Text, text::indent),
        "join" => of(&[Text, Texts], Text, text::join)
            .and_more(Texts)
            .needing(Needs::Shapes),
        "lower" => of(&[Text], Text, text::lower),
        "regex" => of(&[Text, Text], Any, patterns::first_match),
        "regexall" => of(&[Text, Text], List, patterns::all_matches),
        "replace" => of(&[Text, Text, Text], Text, patterns::replace).on_paths(),
        "split" => of(&[Text, Text], Texts, text::split),
        "startswith" => of(&[Text, Text], Bool, text::starts_with),
        "strcontains" => of(&[Text, Text], Bool, text::contains),
        "strrev" => of(&[Text], Text, text::reverse),
        "substr" => of(&[Text, Number, Number], Text, text::substring),
        "title" => of(&[Text], Text, text::title),
        "trim" => of(&[Text, Text], Text, text::trim),
        "trimprefix" => of(&[Text, Text], Text, text::trim_prefix).on_paths(),
        "trimspace" => of(&[Text], Text, text::trim_space).on_paths(),
        "trimsuffix" => of(&[Text, Text], Text, text::trim_suffix).on_paths(),
        "upper" => of(&[Text], Text, text::upper),

        "alltrue" => of(&[Bools], Bool, lists::all_true).needing(Needs::Shapes),
        "anytrue" => of(&[Bools], Bool, lists::any_true).needing(Needs::Shapes),
        "chunklist" => of(&[List, Number], List, lists::chunks).moving(),
        "coalesce" => of(&[AnyOrNull], Any, lists::coalesce)
            .and_more(AnyOrNull)
            .needing(Needs::Nothing),
        "coalescelist" => of(&[AnyOrNull], Any, lists::coalesce_list)
            .and_more(AnyOrNull)
            .needing(Needs::Nothing),
        "compact" => of(&[Texts], Texts, lists::compact).on_paths(),
        "concat" => of(&[Any], Any, lists::concat).and_more(Any).moving(),
        "contains" => of(&[Any, AnyOrNull], Bool, lists::contains).needing(Needs::Shapes),
        "distinct" => of(&[List], List, lists::distinct).on_paths(),
        "element" => of(&[Any, Number], Any, lists::element).moving(),
        "flatten" => of(&[Any], Any, lists::flatten).moving(),
        "index" => of(&[Any, Any], Number, lists::index).needing(Needs::Shapes),
        "length" => of(&[Any], Number, lists::length).moving(),
        "matchkeys" => of(&[List, List, List], List, lists::match_keys),
        "one" => of(&[Any], Any, lists::one).needing(Needs::Shapes),
        "reverse" => of(&[Any], Any, lists::reverse).moving(),
        "slice" => of(&[Any, Number, Number], Any, lists::slice).moving(),
        "sort" => of(&[Texts], Texts, lists::sort),

        "keys" => of(&[Any], Any, maps::keys).moving(),
        "lookup" => of(&[Any, Text], Any, maps::lookup)
            .and_more(AnyOrNull)
            .converting(),
        "merge" => of(&[], Any, maps::merge).and_more(AnyOrNull).moving(),
        "transpose" => of(&[ListsByKey], ListsByKey, maps::transpose),
        "values" => of(&[Any], Any, maps::values).moving(),
        "zipmap" => of(&[Texts, Any], Any, maps::zip).moving(),

        "setintersection" => of(&[Set], Set, sets::intersection).and_more(Set),
        "setproduct" => of(&[Any, Any], Any, sets::product).and_more(Any).moving(),
        "setsubtract" => of(&[Set, Set], Set, sets::difference),
        "setunion" => of(&[Set], Set, sets::union).and_more(Set),

        "tobool" | "tolist" | "tomap" | "tonumber" | "toset" | "tostring" => {
            of(&[AnyOrNull], Any, conversions::to_named_type).converting()
        }
        "issensitive" => of(&[AnyOrNull], Bool, conversions::is_sensitive).converting(),
        "nonsensitive" => of(&[AnyOrNull], Any, conversions::nonsensitive).converting(),
        "sensitive" => of(&[AnyOrNull], Any, conversions::sensitive).converting(),

        "base64decode" => of(&[Text], Text, encodings::base64_decode),
        "base64encode" => of(&[Text], Text, encodings::base64_encode),
        "csvdecode" => of(&[Text], Any, encodings::csv_decode),
        "jsondecode" => of(&[Text], Any, json::decode).on_paths(),
        "jsonencode" => of(&[AnyOrNull], Text, json::encode).on_paths(),
        "textdecodebase64" => of(&[Text, Text], Text, encodings::text_decode),
        "textencodebase64" => of(&[Text, Text], Text, encodings::text_encode),
        "urlencode" => of(&[Text], Text, encodings::url_encode),
        "yamldecode" => of(&[Text], Any, yaml::decode).on_paths(),
        "yamlencode" => of(&[AnyOrNull], Text, yaml::encode),

        "base64sha256" => of(&[Text], Text, encodings::base64_digest::<Sha256>),
        "base64sha512" => of(&[Text], Text, encodings::base64_digest::<Sha512>),
        "md5" => of(&[Text], Text, encodings::hex_digest::<Md5>),
        "sha1" => of(&[Text], Text, encodings::hex_digest::<Sha1>),
        "sha256" => of(&[Text], Text, encodings::hex_digest::<Sha256>),
        "sha512" => of(&[Text], Text, encodings::hex_digest::<Sha512>),
        "uuidv5" => of(&[Text, Text], Text, encodings::uuid_v5),

        "abspath" => of(&[Text], Text, files::absolute).on_paths(),
        "basename" => of(&[Text], Text, files::base_name).on_paths(),
        "dirname" => of(&[Text], Text, files::folder_name).on_paths(),
        "file" => of(&[Text], Text, files::text).on_paths(),
        "filebase64" => of(&[Text], Text, files::base64).on_paths(),
        "filebase64sha256" => of(&[Text], Text, files::base64_digest::<Sha256>).on_paths(),
        "filebase64sha512" => of(&[Text], Text, files::base64_digest::<Sha512>).on_paths(),
        "fileexists" => of(&[Text], Bool, files::exists).on_paths(),
        "filemd5" => of(&[Text], Text, files::hex_digest::<Md5>).on_paths(),
        "fileset" => of(&[Text, Text], Set, files::matching).on_paths(),
        "filesha1" => of(&[Text], Text, files::hex_digest::<Sha1>).on_paths(),
        "filesha256" => of(&[Text], Text, files::hex_digest::<Sha256>).on_paths(),
        "filesha512" => of(&[Text], Text, files::hex_digest::<Sha512>).on_paths(),
        "pathexpand" => of(&[Text], Text, files::expand_home).on_paths(),

        "formatdate" => of(&[Text, Text], Text, dates::format),
        "timeadd" => of(&[Text, Text], Text, dates::add),
        "timecmp" => of(&[Text, Text], Number, dates::compare),

        "cidrhost" => of(&[Text, Number], Text, networks::host),
        "cidrnetmask" => of(&[Text], Text, networks::mask),
        "cidrsubnet" => of(&[Text, Number, Number], Text, networks::subnet),
        "cidrsubnets" => of(&[Text], Texts, networks::subnets).and_more(Number),

        "base64gzip" => of(&[Text], Text, unforeseeable),
        "bcrypt" => of(&[Text], Text, unforeseeable).and_more(Number),
        "plantimestamp" | "timestamp" | "uuid" => of(&[], Text, unforeseeable),
        "rsadecrypt" => of(&[Text, Text], Text, unforeseeable),
        _ => return None,
    })
}
