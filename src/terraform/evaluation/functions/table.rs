//! One row for each function. A row starts from one of the constants, and says what differs.

use super::{
    Compute, Fails, Gives, Members, NonEmpty, Row, Takes, UnknownIf, fallbacks, lists, maps, text,
};
use crate::terraform::terms::Function;

/// A function of which nothing is known.
const PLAIN: Row = Row {
    compute: |_, _| None,
    fails: Fails::WithAnyArgument,
    takes: Takes::Unsure,
    gives: Gives::Unsure,
    unknown_if: UnknownIf::AnyArgument,
    keys_unknown_if: UnknownIf::AnyArgument,
    may_give_null: false,
    non_empty: NonEmpty::Unsure,
    members: Members::Unsure,
    joins_collections: false,
    splits_with_arguments: false,
    reads_file: false,
};

/// It puts the elements of its arguments into a new list without looking at them.
const REARRANGES: Row = Row {
    gives: Gives::List,
    keys_unknown_if: UnknownIf::KeysOfAnyArgument,
    non_empty: NonEmpty::IfAnyArgumentIs,
    members: Members::Elements,
    splits_with_arguments: true,
    ..PLAIN
};

/// A plan knows its result once it knows the keys of its arguments.
const NEEDS_ONLY_KEYS: Row = Row {
    unknown_if: UnknownIf::KeysOfAnyArgument,
    keys_unknown_if: UnknownIf::KeysOfAnyArgument,
    ..PLAIN
};

/// It cuts its first argument up.
const CUTS: Row = Row {
    unknown_if: UnknownIf::KeysOfFirstArgument,
    keys_unknown_if: UnknownIf::KeysOfFirstArgument,
    ..PLAIN
};

/// It picks one element of a collection.
const PICKS: Row = Row {
    unknown_if: UnknownIf::PickedValue,
    keys_unknown_if: UnknownIf::PickedValue,
    may_give_null: true,
    splits_with_arguments: true,
    ..PLAIN
};

/// It can have a known result although an element of its argument is unknown.
const TOLERATES_UNKNOWNS: Row = Row {
    unknown_if: UnknownIf::Unsure,
    keys_unknown_if: UnknownIf::Unsure,
    ..PLAIN
};

/// It makes a set of its arguments' elements.
const MAKES_SET: Row = Row {
    gives: Gives::Set,
    non_empty: NonEmpty::IfAnyArgumentIs,
    members: Members::ElementsAsKeys,
    ..PLAIN
};

const fn computed_by(compute: Compute) -> Row {
    Row { compute, ..PLAIN }
}

/// Names are built with such functions, so each case of an argument is worked out.
const fn builds_text(compute: Compute) -> Row {
    Row {
        compute,
        splits_with_arguments: true,
        ..PLAIN
    }
}

pub fn row(function: &Function) -> Row {
    match function {
        // Fallbacks.
        Function::Try => Row {
            compute: fallbacks::try_each,
            fails: Fails::OnlyByItself,
            unknown_if: UnknownIf::FirstThatWorks,
            keys_unknown_if: UnknownIf::FirstThatWorks,
            may_give_null: true,
            members: Members::OfFirstIfOthersAreEmpty,
            ..PLAIN
        },
        Function::Can => Row {
            compute: fallbacks::can,
            fails: Fails::OnlyByItself,
            ..PLAIN
        },
        Function::Coalesce => Row {
            compute: fallbacks::coalesce,
            unknown_if: UnknownIf::PickedValue,
            keys_unknown_if: UnknownIf::PickedValue,
            members: Members::OfFirstIfOthersAreEmpty,
            ..PLAIN
        },
        Function::CoalesceList => Row {
            compute: fallbacks::coalesce_list,
            takes: Takes::ListsOfOneKind,
            gives: Gives::List,
            non_empty: NonEmpty::IfAnyArgumentIs,
            splits_with_arguments: true,
            ..NEEDS_ONLY_KEYS
        },

        // Strings, numbers and bools.
        Function::ToString => computed_by(text::to_string),
        Function::ToBool => computed_by(text::to_bool),
        Function::ToNumber => computed_by(text::to_number),
        Function::Sensitive | Function::NonSensitive => computed_by(text::unchanged),
        Function::StartsWith => computed_by(text::starts_with),
        Function::EndsWith => computed_by(text::ends_with),
        Function::Lower => builds_text(text::lower),
        Function::Upper => builds_text(text::upper),
        Function::TrimSpace => builds_text(text::trim_space),
        Function::TrimPrefix => builds_text(text::trim_prefix),
        Function::TrimSuffix => builds_text(text::trim_suffix),
        Function::Replace => builds_text(text::replace),
        Function::Format => builds_text(text::format),
        Function::Join => Row {
            takes: Takes::ListOfStrings,
            ..builds_text(text::join)
        },
        Function::Split => Row {
            gives: Gives::List,
            ..builds_text(text::split)
        },
        Function::FormatList => Row {
            compute: text::format_list,
            gives: Gives::List,
            splits_with_arguments: true,
            ..TOLERATES_UNKNOWNS
        },
        Function::Max => computed_by(lists::max),
        Function::Min => computed_by(lists::min),

        // Lists.
        Function::List => computed_by(lists::of_arguments),
        Function::ToList => Row {
            compute: lists::to_list,
            ..REARRANGES
        },
        Function::Concat => Row {
            compute: lists::concat,
            takes: Takes::ListsOfOneKind,
            joins_collections: true,
            ..REARRANGES
        },
        Function::Flatten => Row {
            compute: lists::flatten,
            takes: Takes::List,
            keys_unknown_if: UnknownIf::KeysOfFirstArgument,
            non_empty: NonEmpty::OnlyIfAnyArgumentIs,
            members: Members::Flattened,
            ..REARRANGES
        },
        Function::Compact => Row {
            compute: lists::compact,
            takes: Takes::ListOfStrings,
            gives: Gives::List,
            non_empty: NonEmpty::OnlyIfAnyArgumentIs,
            members: Members::Elements,
            splits_with_arguments: true,
            ..PLAIN
        },
        Function::Distinct => Row {
            compute: lists::distinct,
            takes: Takes::List,
            gives: Gives::List,
            non_empty: NonEmpty::IfAnyArgumentIs,
            members: Members::Elements,
            ..PLAIN
        },
        Function::Sort => Row {
            compute: lists::sort,
            takes: Takes::ListOfStrings,
            gives: Gives::List,
            non_empty: NonEmpty::IfAnyArgumentIs,
            members: Members::Elements,
            ..NEEDS_ONLY_KEYS
        },
        Function::Reverse => Row {
            non_empty: NonEmpty::IfAnyArgumentIs,
            members: Members::Elements,
            ..NEEDS_ONLY_KEYS
        },
        Function::Range => Row {
            compute: lists::range,
            gives: Gives::List,
            non_empty: NonEmpty::IfArgumentIsPositive,
            ..PLAIN
        },
        Function::Slice => Row {
            gives: Gives::List,
            ..CUTS
        },
        Function::ChunkList => CUTS,
        Function::Length => Row {
            compute: lists::length,
            takes: Takes::List,
            splits_with_arguments: true,
            ..NEEDS_ONLY_KEYS
        },
        Function::Element => Row {
            compute: lists::element,
            takes: Takes::List,
            ..PICKS
        },
        Function::One => Row {
            compute: lists::one,
            takes: Takes::List,
            ..PICKS
        },
        Function::Contains => Row {
            compute: lists::contains,
            ..TOLERATES_UNKNOWNS
        },
        Function::AllTrue => Row {
            compute: lists::all_true,
            ..TOLERATES_UNKNOWNS
        },
        Function::AnyTrue => Row {
            compute: lists::any_true,
            ..TOLERATES_UNKNOWNS
        },

        // Sets.
        Function::ToSet => Row {
            compute: lists::to_set,
            takes: Takes::List,
            splits_with_arguments: true,
            ..MAKES_SET
        },
        Function::SetUnion => MAKES_SET,
        Function::SetSubtract | Function::SetIntersection => Row {
            gives: Gives::Set,
            ..PLAIN
        },
        Function::SetProduct => Row {
            non_empty: NonEmpty::IfEveryArgumentIs,
            members: Members::Pairs,
            ..NEEDS_ONLY_KEYS
        },

        // Maps.
        Function::Map => computed_by(maps::of_arguments),
        Function::ToMap => computed_by(maps::to_map),
        Function::Merge => Row {
            compute: maps::merge,
            gives: Gives::Unsure,
            members: Members::Entries,
            joins_collections: true,
            ..REARRANGES
        },
        Function::Keys => Row {
            compute: maps::keys,
            unknown_if: UnknownIf::KeysOfAnyArgument,
            members: Members::Keys,
            ..REARRANGES
        },
        Function::Values => Row {
            compute: maps::values,
            ..REARRANGES
        },
        Function::ZipMap => Row {
            compute: maps::zip_map,
            unknown_if: UnknownIf::FirstArgument,
            keys_unknown_if: UnknownIf::FirstArgument,
            non_empty: NonEmpty::IfFirstArgumentIs,
            members: Members::Zipped,
            ..PLAIN
        },
        Function::Transpose => Row {
            members: Members::Transposed,
            ..PLAIN
        },
        Function::Lookup => Row {
            compute: maps::lookup,
            ..PICKS
        },

        // Encodings and files.
        Function::JsonEncode
        | Function::YamlEncode
        | Function::Base64Encode
        | Function::UrlEncode => Row {
            gives: Gives::Encoding,
            ..PLAIN
        },
        Function::FileSet => Row {
            gives: Gives::Set,
            reads_file: true,
            ..PLAIN
        },
        Function::File
        | Function::FileBase64
        | Function::FileBase64Sha256
        | Function::FileBase64Sha512
        | Function::FileExists
        | Function::FileMd5
        | Function::FileSha1
        | Function::FileSha256
        | Function::FileSha512
        | Function::TemplateFile => Row {
            reads_file: true,
            ..PLAIN
        },

        Function::Bcrypt
        | Function::CidrSubnet
        | Function::JsonDecode
        | Function::YamlDecode
        | Function::Signum
        | Function::Timestamp
        | Function::Uuid
        | Function::Other(_) => PLAIN,
    }
}
