use crate::analysis::testing::{findings_in, fixed_line};
use crate::finding::Severity;

const CLUSTER: &str = r#"
resource "aws_eks_cluster" "main" { name = "shop" }
data "aws_eks_cluster" "main" { name = aws_eks_cluster.main.id }
resource "kubernetes_namespace_v1" "shop" {}
"#;

fn severities(host: &str, rest: &str) -> Vec<Severity> {
    let found = findings_in(&format!(
        "{CLUSTER}provider \"kubernetes\" {{ host = {host} }}\n{rest}"
    ));
    found
        .iter()
        .filter(|finding| finding.rule == "unknown-provider-config")
        .map(|finding| finding.severity)
        .collect()
}

#[test]
fn an_unknown_host_is_an_error_only_if_the_first_plan_needs_it() {
    let host = "aws_eks_cluster.main.endpoint";
    assert_eq!(severities(host, ""), []);
    assert_eq!(
        severities(host, r#"resource "kubernetes_manifest" "crd" {}"#),
        [Severity::Error]
    );
    assert_eq!(
        severities(host, r#"data "kubernetes_nodes" "all" {}"#),
        [Severity::Error]
    );
    assert_eq!(
        severities(
            host,
            r#"data "kubernetes_nodes" "all" { depends_on = [aws_eks_cluster.main] }"#
        ),
        []
    );
}

#[test]
fn only_a_direct_reference_defers_the_lookup() {
    assert_eq!(
        severities("data.aws_eks_cluster.main.endpoint", ""),
        [Severity::Warning]
    );
    let indirect = r#"
locals { name = aws_eks_cluster.main.name }
data "aws_eks_cluster" "indirect" { name = local.name }"#;
    assert_eq!(
        severities("data.aws_eks_cluster.indirect.endpoint", indirect),
        []
    );
}

#[test]
fn a_lookup_that_exists_only_without_the_resource_is_never_deferred() {
    let either = r#"
variable "create" { type = bool }
resource "aws_eks_cluster" "new" { count = var.create ? 1 : 0 }
data "aws_eks_cluster" "old" {
  count      = var.create ? 0 : 1
  name       = "old"
  depends_on = [aws_eks_cluster.new]
}"#;
    assert_eq!(
        severities("one(data.aws_eks_cluster.old[*].endpoint)", either),
        []
    );
    assert_eq!(
        severities(
            "one(data.aws_eks_cluster.old[*].endpoint)",
            &either.replace("0 : 1", "1 : 0")
        )
        .len(),
        1
    );
}

#[test]
fn providers_that_share_a_lookup_share_a_finding_and_its_fix() {
    let providers = r#"
provider "kubernetes" { host = data.aws_eks_cluster.main.endpoint }
provider "helm" { kubernetes = { host = data.aws_eks_cluster.main.endpoint } }
resource "helm_release" "ingress" {}
"#;
    let main = format!("{CLUSTER}{providers}");
    assert_eq!(findings_in(&main).len(), 1);
    let fixed = providers.replace("data.", "");
    assert_eq!(
        fixed_line(&main).lines().collect::<Vec<_>>(),
        fixed.lines().skip(1).take(2).collect::<Vec<_>>()
    );
}

#[test]
fn long_addresses_that_start_alike_are_told_apart() {
    let long = "cluster_".repeat(12);
    let mut main = String::new();
    for side in ["east", "west"] {
        main += &format!(
            r#"
resource "aws_eks_cluster" "{side}" {{ name = "{side}" }}
data "aws_eks_cluster" "{long}{side}" {{ name = aws_eks_cluster.{side}.id }}
provider "kubernetes" {{
  alias = "{side}"
  host  = data.aws_eks_cluster.{long}{side}.endpoint
}}
resource "kubernetes_namespace_v1" "{side}" {{ provider = kubernetes.{side} }}
"#
        );
    }
    main +=
        &format!("provider \"vault\" {{ address = data.aws_eks_cluster.{long}east.endpoint }}\n");
    main += "resource \"vault_mount\" \"secrets\" {}\n";
    let findings = findings_in(&main);
    let causes: Vec<&str> = findings
        .iter()
        .map(|finding| &*finding.chain[0].from)
        .collect();
    assert_eq!(causes, ["aws_eks_cluster.east", "aws_eks_cluster.west"]);
    // The last provider reads the first cluster again, and shares that one's finding.
    let shared = |finding: &crate::finding::Finding| !finding.member_fingerprints.is_empty();
    assert_eq!(
        findings.iter().map(shared).collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn a_lookup_through_another_provider_configuration_is_not_replaced() {
    let main = CLUSTER.replace(
        "{ name = aws_eks_cluster.main.id }",
        "{\nprovider = aws.other\nname = aws_eks_cluster.main.id\n}",
    ) + "provider \"aws\" { alias = \"other\" }\n\
         provider \"kubernetes\" { host = data.aws_eks_cluster.main.endpoint }\n";
    let findings = findings_in(&main);
    assert_eq!(findings.len(), 1);
    assert!(findings[0].fix.is_none());
}

#[test]
fn aliases_that_wait_for_one_resource_share_a_finding() {
    let aliases = |host: &str, user: &str| {
        let mut main = String::from("resource \"aws_eks_cluster\" \"main\" { name = \"shop\" }\n");
        for alias in ["a", "b", "c"] {
            main += &format!(
                r#"
data "aws_eks_cluster" "{alias}" {{ name = aws_eks_cluster.main.id }}
provider "kubernetes" {{
  alias = "{alias}"
  host  = {}.endpoint
}}
resource "{user}" "{alias}" {{ provider = kubernetes.{alias} }}
"#,
                host.replace("ALIAS", alias)
            );
        }
        Vec::from_iter(findings_in(&main).iter().map(|finding| finding.severity))
    };
    let (resource, lookup) = ("aws_eks_cluster.main", "data.aws_eks_cluster.ALIAS");
    assert_eq!(aliases(resource, "kubernetes_manifest"), [Severity::Error]);
    assert_eq!(aliases(lookup, "kubernetes_manifest"), [Severity::Error]);
    assert_eq!(aliases(lookup, "kubernetes_secret"), [Severity::Warning]);
}

#[test]
fn the_address_of_a_type_outside_the_catalog_is_unknown_too() {
    let rest = "resource \"acme_cluster\" \"main\" {}\ndata \"kubernetes_nodes\" \"all\" {}";
    assert_eq!(
        severities("acme_cluster.main.endpoint", rest),
        [Severity::Error]
    );
    assert_eq!(severities("acme_cluster.main.label", rest), []);
}
