//! The cookies. Scripts cannot read them, and over HTTPS no other host can set them.

use std::time::Duration;

use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};

use crate::bot::Config;

pub struct Kind {
    name: &'static str,
    pub lifetime: Duration,
}

/// As long as GitHub's token lasts.
pub const SESSION: Kind = Kind {
    name: "firstapply_session",
    lifetime: Duration::from_hours(8),
};
pub const SIGN_IN: Kind = Kind {
    name: "firstapply_sign_in",
    lifetime: Duration::from_mins(10),
};
pub const SETUP: Kind = Kind {
    name: "firstapply_setup",
    lifetime: Duration::from_hours(24),
};
/// Never read: only that it changes matters.
pub const LIST: Kind = Kind {
    name: "firstapply_list",
    lifetime: Duration::from_mins(10),
};

impl Kind {
    pub fn read<'a>(&self, config: &Config, jar: &'a CookieJar) -> Option<&'a str> {
        jar.get(self.holding(config, "").name()).map(Cookie::value)
    }

    pub fn holding(&self, config: &Config, value: &str) -> Cookie<'static> {
        let secure = config.public_url.scheme() == "https";
        let name = format!("{}{}", if secure { "__Host-" } else { "" }, self.name);
        // Lax, because each must come along when GitHub sends the browser back.
        let cookie = Cookie::build((name, value.to_owned()))
            .path("/")
            .http_only(true)
            .secure(secure)
            .same_site(SameSite::Lax);
        cookie
            .max_age(self.lifetime.try_into().expect("a lifetime is hours"))
            .build()
    }
}
