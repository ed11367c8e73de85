//! Jupyter's messages as signed frames.

use anyhow::{Context, Result, ensure};
use hmac::{Hmac, KeyInit, Mac};
use jupyter_protocol::{ConnectionInfo, JupyterMessage, JupyterMessageContent};
use std::collections::HashSet;
use zeromq::ZmqMessage;

/// Between the identities that route a message and its signature.
const DELIMITER: &str = "<IDS|MSG>";

pub struct Wire {
    key: Hmac<sha2::Sha256>,
    /// The signatures accepted so far. A recorded message must not run again.
    seen: HashSet<Vec<u8>>,
}

impl Wire {
    pub fn new(connection: &ConnectionInfo) -> Result<Self> {
        ensure!(
            !connection.key.is_empty() && connection.signature_scheme == "hmac-sha256",
            "the kernel runs any code that it is sent, so it takes only signed messages; give the connection \
             file a `key`, and the `signature_scheme` hmac-sha256"
        );
        Ok(Self { key: Hmac::new_from_slice(connection.key.as_bytes())?, seen: HashSet::new() })
    }

    pub fn read(&mut self, frames: ZmqMessage) -> Result<JupyterMessage> {
        let frames = frames.into_vec();
        let delimiter = frames.iter().position(|frame| frame == DELIMITER).context("it has no delimiter")?;
        let [signature, header, parent, metadata, content, ..] = &frames[delimiter + 1..] else {
            anyhow::bail!("it has too few frames");
        };
        let byte = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let signature: Vec<_> = signature.chunks(2).map(byte).collect::<Option<_>>().unwrap_or_default();
        let signed = self.signed(&[header, parent, metadata, content]);
        ensure!(signed.verify_slice(&signature).is_ok(), "its signature is wrong");
        ensure!(self.seen.insert(signature), "it was sent before");
        let header: jupyter_protocol::Header = serde_json::from_slice(header)?;
        let content =
            JupyterMessageContent::from_type_and_content(&header.msg_type, serde_json::from_slice(content)?)?;
        let message = JupyterMessage::new(content, None).with_zmq_identities(frames[..delimiter].to_vec());
        Ok(JupyterMessage { header, ..message })
    }

    pub fn write(&self, message: &JupyterMessage) -> Result<ZmqMessage> {
        let parts = [
            serde_json::to_vec(&message.header)?,
            message.parent_header.as_ref().map_or(Ok(b"{}".to_vec()), serde_json::to_vec)?,
            serde_json::to_vec(&message.metadata)?,
            serde_json::to_vec(&message.content)?,
        ];
        let signature = self.signed(&parts).finalize().into_bytes();
        let signature: String = signature.iter().map(|byte| format!("{byte:02x}")).collect();
        let mut frames = ZmqMessage::from(DELIMITER);
        message.zmq_identities.iter().rev().for_each(|identity| frames.push_front(identity.clone()));
        [signature.into_bytes()].into_iter().chain(parts).for_each(|part| frames.push_back(part.into()));
        Ok(frames)
    }

    fn signed(&self, parts: &[impl AsRef<[u8]>]) -> Hmac<sha2::Sha256> {
        parts.iter().fold(self.key.clone(), Mac::chain_update)
    }
}
