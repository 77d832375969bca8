//! The names of Terraform's functions. `evaluation/functions/table.rs` says what each does.

use std::rc::Rc;

macro_rules! functions {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $($variant,)*
            /// A provider's function, or a built-in one of which nothing is known here.
            Other(Rc<str>),
        }

        impl Function {
            pub fn named(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    _ => Self::Other(name.into()),
                }
            }

            pub fn name(&self) -> &str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Other(name) => name,
                }
            }
        }
    };
}

functions! {
    AllTrue = "alltrue",
    AnyTrue = "anytrue",
    Base64Encode = "base64encode",
    Bcrypt = "bcrypt",
    Can = "can",
    ChunkList = "chunklist",
    CidrSubnet = "cidrsubnet",
    Coalesce = "coalesce",
    CoalesceList = "coalescelist",
    Compact = "compact",
    Concat = "concat",
    Contains = "contains",
    Distinct = "distinct",
    Element = "element",
    EndsWith = "endswith",
    File = "file",
    FileBase64 = "filebase64",
    FileBase64Sha256 = "filebase64sha256",
    FileBase64Sha512 = "filebase64sha512",
    FileExists = "fileexists",
    FileMd5 = "filemd5",
    FileSet = "fileset",
    FileSha1 = "filesha1",
    FileSha256 = "filesha256",
    FileSha512 = "filesha512",
    Flatten = "flatten",
    Format = "format",
    FormatList = "formatlist",
    Join = "join",
    JsonDecode = "jsondecode",
    JsonEncode = "jsonencode",
    Keys = "keys",
    Length = "length",
    List = "list",
    Lookup = "lookup",
    Lower = "lower",
    Map = "map",
    Max = "max",
    Merge = "merge",
    Min = "min",
    NonSensitive = "nonsensitive",
    One = "one",
    Range = "range",
    Replace = "replace",
    Reverse = "reverse",
    Sensitive = "sensitive",
    SetIntersection = "setintersection",
    SetProduct = "setproduct",
    SetSubtract = "setsubtract",
    SetUnion = "setunion",
    Signum = "signum",
    Slice = "slice",
    Sort = "sort",
    Split = "split",
    StartsWith = "startswith",
    TemplateFile = "templatefile",
    Timestamp = "timestamp",
    ToBool = "tobool",
    ToList = "tolist",
    ToMap = "tomap",
    ToNumber = "tonumber",
    ToSet = "toset",
    ToString = "tostring",
    Transpose = "transpose",
    TrimPrefix = "trimprefix",
    TrimSpace = "trimspace",
    TrimSuffix = "trimsuffix",
    Try = "try",
    Upper = "upper",
    UrlEncode = "urlencode",
    Uuid = "uuid",
    Values = "values",
    YamlDecode = "yamldecode",
    YamlEncode = "yamlencode",
    ZipMap = "zipmap",
}

impl Function {
    /// Whether it gives another result each time, so that Terraform calls it only at apply.
    pub fn waits_for_apply(&self) -> bool {
        matches!(self, Self::Timestamp | Self::Uuid | Self::Bcrypt)
    }
}
