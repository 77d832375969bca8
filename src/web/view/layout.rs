//! The frame of every page, and the assets that it loads.

use std::sync::LazyLock;

use maud::{DOCTYPE, Markup, html};
use sha2::{Digest, Sha256};

pub struct Asset {
    pub path: &'static str,
    pub media_type: &'static str,
    pub text: &'static str,
    url: String,
}

pub static STYLE: LazyLock<Asset> = LazyLock::new(|| {
    let text = concat!(
        include_str!("../assets/base.css"),
        include_str!("../assets/parts.css")
    );
    Asset::new("/assets/style.css", "text/css; charset=utf-8", text)
});

pub static ICON: LazyLock<Asset> = LazyLock::new(|| {
    Asset::new(
        "/assets/icon.svg",
        "image/svg+xml",
        include_str!("../assets/icon.svg"),
    )
});

impl Asset {
    fn new(path: &'static str, media_type: &'static str, text: &'static str) -> Self {
        Self {
            path,
            media_type,
            text,
            url: format!("{path}?v={}", hex::encode(&Sha256::digest(text)[..6])),
        }
    }
}

pub fn document(title: &str, navigation: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · firstapply" }
                link rel="stylesheet" href=(STYLE.url);
                link rel="icon" href=(ICON.url);
            }
            body {
                a.skip href="#content" { "Skip to the content" }
                header.top { div {
                    a.brand.plain href="/" { img src=(ICON.url) alt="" width="22" height="22"; "firstapply" }
                    (navigation)
                } }
                main #content { (body) }
            }
        }
    }
}

/// A page of one small card, for which nobody need be signed in.
pub fn message(title: &str, body: Markup) -> Markup {
    document(
        title,
        html! {},
        html! { .card.narrow { .stack.pad { h1 { (title) } (body) } } },
    )
}
