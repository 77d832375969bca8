//! The three steps of set-up.

use maud::{Markup, html};

use super::{Choices, LONGEST_NAME};
use crate::bot::Config;
use crate::github::{Addresses, Manifest, Registration};
use crate::web::view::{layout, text::prose};

pub fn ask(config: &Config, choices: &Choices, mistake: Option<&str>) -> Markup {
    let body = html! {
        p.soft { "Step 1 of 3. This registers a GitHub App of your own, which talks only to this server." }
        @if config.github.cannot_reach(&config.public_url) {
            p.notice {
                "GitHub cannot reach " code { (config.public_url) } ". Set " code { "FIRSTAPPLY_PUBLIC_URL" }
                " to this server's public address and start it again."
            }
        }
        @if let Some(mistake) = mistake { p.notice role="alert" { (prose(mistake)) } }
        form.stack method="post" action="/setup" {
            input type="hidden" name="token" value=(choices.token);
            .field {
                label for="organisation" { "Organisation" }
                input #organisation type="text" name="organisation" value=(choices.organisation) placeholder="acme-corp"
                    autocapitalize="none" aria-describedby="owner-hint";
                p.soft #owner-hint { "You must be one of its owners. Leave it empty for your own account." }
            }
            .field {
                label for="name" { "App name" }
                input #name type="text" name="name" value=(choices.name) maxlength=(LONGEST_NAME)
                    aria-describedby="name-hint";
                p.soft #name-hint { "Its reviews appear under this name. Leave it empty to have one chosen." }
            }
            .choice {
                input #write type="checkbox" name="write" value="true" checked[choices.write]
                    aria-describedby="write-hint";
                label for="write" { "Allow write access to code" }
                p.soft #write-hint {
                    "It is used only to resolve the threads of fixed findings and to commit when someone asks with "
                    code { "/firstapply fix" } "."
                }
            }
            .choice {
                input #public type="checkbox" name="public" value="true" checked[choices.public]
                    aria-describedby="public-hint";
                label for="public" { "Let other accounts install it" }
                p.soft #public-hint {
                    "For a second organisation, and so that outside collaborators can sign in. The server serves only "
                    "the accounts in " code { "FIRSTAPPLY_ALLOWED_ACCOUNTS" } "."
                }
            }
            p { button.primary { "Continue" } }
        }
    };
    layout::message("Set up firstapply", body)
}

pub fn confirm(
    manifest: &Manifest,
    addresses: &Addresses,
    organisation: Option<&str>,
    action: &str,
    back: &str,
) -> Markup {
    let body = html! {
        p.soft { "Step 2 of 3. GitHub asks you to confirm, and then sends you back here." }
        dl.facts {
            dt { "Name" } dd { (manifest.name) }
            dt { "Owner" } dd { (organisation.unwrap_or("Your account")) }
            dt { "Installable by" } dd { @if manifest.public { "Any account" } @else { "Its owner only" } }
            dt { "Webhook" } dd { (addresses.webhook) }
            dt { "Permissions" }
            dd { @for (name, level) in &manifest.default_permissions { div { (name.replace('_', " ")) ": " (level) } } }
        }
        form.row method="post" action=(action) {
            input type="hidden" name="manifest" value=(manifest.to_json(addresses));
            button.primary { "Register on GitHub" }
            a.button href=(back) { "Back" }
        }
    };
    layout::message("Register the App", body)
}

pub fn install(registration: &Registration) -> Markup {
    let body = html! {
        p.soft { "Step 3 of 3. " (registration.name) " is registered, and its credentials are stored encrypted." }
        p {
            "Choose its repositories. It scans their default branches, which posts nothing, "
            "and reviews each pull request from then on."
        }
        p { a.button.primary href=(registration.install_url()) { "Install on GitHub" } }
    };
    layout::message("Install the App", body)
}
