//! ARNs: in an argument, as a policy's resource, and of a managed policy.

use std::sync::LazyLock;

use crate::catalog::values::grammars::flaw::{Checked, refuse};
use crate::catalog::values::grammars::text::{
    has_stray, is_digits, is_sure, may_start_with, meant, no_white_space, rows, sure_start,
};

const MANAGED_POLICIES: &str = include_str!("../data/managed_policies.txt");
const SIX_PARTS: &str = "an ARN has six parts, `arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`";

pub(super) struct Arn<'a> {
    pub(super) partition: &'a str,
    pub(super) service: &'a str,
    pub(super) region: &'a str,
    pub(super) account: &'a str,
    pub(super) resource: &'a str,
}

impl<'a> Arn<'a> {
    /// Splits at the colons that can be seen. So a hole before the resource is taken to be within one part.
    pub(super) fn split(text: &'a str) -> Option<Self> {
        match Vec::from_iter(text.splitn(6, ':'))[..] {
            ["arn", partition, service, region, account, resource] => Some(Self {
                partition,
                service,
                region,
                account,
                resource,
            }),
            _ => None,
        }
    }

    /// The same, unless a hole may bring colons that shift the parts. A resource can have colons too.
    pub(super) fn split_surely(text: &'a str) -> Option<Self> {
        let arn = Self::split(text)?;
        let head = &text[..text.len() - arn.resource.len()];
        let has_no_colons_in_resource = ["iam", "sts"].contains(&arn.service);
        (is_sure(head) || has_no_colons_in_resource || head.ends_with(":s3:::")).then_some(arn)
    }
}

pub fn arn(text: &str) -> Checked {
    if !may_start_with(text, "arn:") {
        return refuse("it must start with `arn:`", text);
    }
    let Some(arn) = Arn::split_surely(text) else {
        return if is_sure(text) {
            refuse(SIX_PARTS, text)
        } else {
            Ok(())
        };
    };
    check_partition(arn.partition, text)?;
    if arn.resource.is_empty() {
        return refuse("its last part, the resource, is empty", text);
    }
    if arn.resource.starts_with("arn:") || arn.resource.starts_with("role/arn:") {
        return refuse("it holds a second ARN where a name belongs", text);
    }
    if has_stray(
        arn.region,
        |it| matches!(it, 'a'..='z' | '0'..='9' | '-' | '*'),
    ) || is_digits(arn.region)
    {
        return refuse("its fourth part must be a region, or empty", text);
    }
    if is_digits(arn.account) && arn.account.len() != 12 {
        return refuse("an account id has 12 digits", text);
    }
    Ok(())
}

fn check_partition(partition: &str, text: &str) -> Checked {
    match may_start_with(partition, "aws") || partition.contains(['*', '$']) {
        true => Ok(()),
        false => refuse(
            "an ARN's second part must be a partition such as `aws`",
            text,
        ),
    }
}

/// What IAM takes as a `Resource`. It fills in the parts that a short ARN lacks.
pub(super) fn identity_resource(text: &str) -> Checked {
    if text.is_empty() {
        return refuse("a resource is an empty string", text);
    }
    if !may_start_with(text, "arn:") && sure_start(text) != "*" {
        return refuse("a resource must be an ARN or `*`", text);
    }
    let Some(arn) = Arn::split_surely(text) else {
        let lacks_a_colon = is_sure(text) && text.contains("::") && !text.ends_with(":*");
        return if lacks_a_colon {
            refuse(SIX_PARTS, text)
        } else {
            Ok(())
        };
    };
    check_partition(arn.partition, text)?;
    let has_region = sure_start(arn.region).starts_with(char::is_alphanumeric);
    match arn.service {
        "iam" if has_region => refuse("an ARN of IAM has no region", text),
        "s3" if has_region && arn.account.is_empty() => {
            refuse("the ARN of a bucket has no region", text)
        }
        "iam" => match arn.resource.split_once('/') {
            Some(("roles" | "users" | "groups" | "policies", _)) => refuse(
                "an ARN of IAM has the kind in the singular, as in `role/`",
                text,
            ),
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

pub fn policy_arn(text: &str) -> Checked {
    arn(text)?;
    no_white_space(text)?;
    let Some(arn) = Arn::split_surely(text) else {
        return Ok(());
    };
    if !may_start_with(arn.service, "iam") || !may_start_with(arn.resource, "policy/") {
        return refuse("it must be `arn:PARTITION:iam::ACCOUNT:policy/NAME`", text);
    }
    match arn.resource.strip_prefix("policy/") {
        Some(path) if arn.account == "aws" && is_sure(path) => check_managed(path),
        _ => Ok(()),
    }
}

/// AWS adds policies, so only a known one under another path, or a slip of one, is refused.
fn check_managed(path: &str) -> Checked {
    fn name(path: &str) -> &str {
        path.rsplit('/').next().unwrap_or(path)
    }
    static POLICIES: LazyLock<Vec<&str>> = LazyLock::new(|| rows(MANAGED_POLICIES).collect());
    let mut known = POLICIES.iter().copied();
    if known.clone().any(|it| it.eq_ignore_ascii_case(path)) {
        return Ok(());
    }
    let slip_of = meant(path, known.clone());
    match known.find(|it| name(it) == name(path)).or(slip_of) {
        Some(it) => refuse(
            format!("there is no such policy of AWS, but there is `policy/{it}`"),
            path,
        ),
        None => Ok(()),
    }
}
