//! What is lost with an object, and what stands in the way of its deletion.

/// What a destroy or a replacement costs. The greatest comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    /// It holds nothing, grants nothing and carries nothing else, as a task definition or an alarm.
    Nothing,
    /// Something goes without it for a while. A type that we do not know has this.
    Service,
    /// A generated password, key or name, which people also replace on purpose.
    Secret,
    /// An address that the cloud chose and that others rely on.
    Address,
    Data,
}

pub fn worth(type_name: &str) -> Worth {
    match type_name {
        "aws_db_instance" | "aws_s3_bucket" => Worth::Data,
        "null_resource" | "terraform_data" => Worth::Nothing,
        _ => Worth::Service,
    }
}

/// An argument with which the provider or the cloud refuses to delete an object.
pub struct Protection {
    /// A dotted path.
    pub argument: String,
    /// The value that protects, as text.
    pub value: String,
}

pub fn protections(_type_name: &str) -> &'static [Protection] {
    &[]
}

/// Whether the cloud refuses to delete an object while this argument of another names it.
pub fn is_held_by(_type_name: &str, _user_type: &str, _user_path: &str) -> bool {
    false
}

/// The argument whose value the cloud refuses to give to a second object in the same scope.
pub fn unique_name(_type_name: &str) -> Option<&'static str> {
    None
}

/// How two different types stand to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinship {
    None,
    /// They describe one kind of object, but only `removed` and `import` lead from one to the other.
    SameObject,
    /// A `moved` block leads from the old to the new.
    Movable,
}

pub fn kinship(_old_type: &str, _new_type: &str) -> Kinship {
    Kinship::None
}

/// The `id` of an `import` block, with each argument's dotted path in braces: `{project}/{name}`.
pub fn import_id(_type_name: &str) -> Option<&'static str> {
    None
}
