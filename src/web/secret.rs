//! Random secrets, the values derived from them, and encryption.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::{constant_time, hmac, rand};
use secrecy::{ExposeSecret, SecretString};

#[derive(Clone)]
pub struct Secret(SecretString);

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Secret {
    pub fn random() -> Self {
        let mut bytes = [0; 32];
        rand::fill(&mut bytes).expect("the system has a source of randomness");
        Self(hex::encode(bytes).into())
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    /// Tells nothing of the secret, nor of its digest for another purpose.
    pub fn digest(&self, purpose: &str) -> Vec<u8> {
        hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, self.expose().as_bytes()),
            purpose.as_bytes(),
        )
        .as_ref()
        .to_vec()
    }

    /// A digest to hand out and get back.
    pub fn proof(&self, purpose: &str) -> String {
        hex::encode(self.digest(purpose))
    }

    pub fn is_proved(&self, purpose: &str, proof: &str) -> bool {
        constant_time::verify_slices_are_equal(self.proof(purpose).as_bytes(), proof.as_bytes())
            .is_ok()
    }

    pub fn seal(&self, text: &str) -> Vec<u8> {
        let mut sealed = text.as_bytes().to_vec();
        let nonce = self
            .key()
            .seal_in_place_append_tag(Aad::empty(), &mut sealed)
            .expect("the text is short");
        [nonce.as_ref().as_slice(), &sealed].concat()
    }

    /// None if another secret sealed it, or it has been changed.
    pub fn open(&self, sealed: &[u8]) -> Option<SecretString> {
        let (nonce, body) = sealed.split_first_chunk::<NONCE_LEN>()?;
        let mut body = body.to_vec();
        let text = self
            .key()
            .open_in_place(Nonce::from(nonce), Aad::empty(), &mut body)
            .ok()?;
        Some(str::from_utf8(text).ok()?.into())
    }

    fn key(&self) -> RandomizedNonceKey {
        RandomizedNonceKey::new(&AES_256_GCM, &self.digest("encryption"))
            .expect("a digest is as long as a key")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_secret_opens_what_is_unchanged() {
        let secret = Secret::random();
        let mut sealed = secret.seal("token");
        assert_eq!(secret.open(&sealed).unwrap().expose_secret(), "token");
        assert!(Secret::random().open(&sealed).is_none());
        sealed[NONCE_LEN] ^= 1;
        assert!(secret.open(&sealed).is_none());
    }
}
