//! Makes calls with the App's JWT.

use jsonwebtoken::EncodingKey;

use super::transport::{Answer, Call, Caller, Transport};
use super::{Error, Host, Result};

pub(super) struct Signer {
    pub transport: Transport,
    pub app_id: u64,
    pub key: EncodingKey,
}

impl Caller for Signer {
    fn host(&self) -> &Host {
        &self.transport.host
    }

    async fn send(&self, call: Call<'_>) -> Result<Answer> {
        let jwt =
            octocrab::auth::create_jwt(self.app_id.into(), &self.key).map_err(Error::transport)?;
        self.transport.send(call, &jwt.into(), None).await
    }
}
