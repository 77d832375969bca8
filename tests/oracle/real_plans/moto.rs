//! A moto server on loopback, which stands in for AWS.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

const MAX_START_TIME: Duration = Duration::from_secs(120);

pub const PROVIDER: &str = r#"provider "aws" {
  region                      = "us-east-1"
  s3_use_path_style           = true
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  max_retries                 = 2
}
"#;

pub struct Moto {
    process: Child,
    url: String,
}

impl Moto {
    pub fn start() -> Self {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let process = Command::new(std::env::var("MOTO_SERVER").unwrap_or("moto_server".into()))
            .args(["--host=127.0.0.1", &format!("--port={}", address.port())])
            .env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false")
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect(
                "this test needs moto: put `moto_server` on the path, or name it in MOTO_SERVER",
            );
        let mut moto = Self {
            process,
            url: format!("http://{address}"),
        };
        let start = Instant::now();
        while TcpStream::connect(address).is_err() {
            assert_eq!(moto.process.try_wait().unwrap(), None, "moto has ended");
            assert!(start.elapsed() < MAX_START_TIME, "moto does not listen");
            sleep(Duration::from_millis(100));
        }
        moto
    }

    /// These point every service of the provider at this server.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let variables = [
            ("AWS_ENDPOINT_URL", self.url.as_str()),
            // S3 Control puts the account before the endpoint's host, so only a proxy keeps it here.
            ("HTTP_PROXY", &self.url),
            ("HTTPS_PROXY", &self.url),
            ("NO_PROXY", "127.0.0.1/32"),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ];
        variables
            .map(|(name, value)| (name, value.to_owned()))
            .into()
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
