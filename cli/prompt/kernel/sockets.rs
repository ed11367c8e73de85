//! The kernel's five sockets, served by one thread of their own.

use super::wire::Wire;
use anyhow::{Context, Result, ensure};
use jupyter_protocol::{Channel, ConnectionInfo, JupyterMessage, JupyterMessageContent, Transport};
use serde_json::{Value, json};
use std::net::{IpAddr, SocketAddr};
use std::thread::JoinHandle;
use std::time::Duration;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use zeromq::{PubSocket, RepSocket, RouterSocket, Socket, SocketRecv, SocketSend};

/// The sockets write in the background, and tell nobody when they are done.
const LINGER: Duration = Duration::from_millis(50);

pub struct Sockets {
    outbox: Outbox,
    thread: JoinHandle<()>,
}

/// Sends in the order given, and never waits. None closes the sockets.
#[derive(Clone)]
pub struct Outbox {
    sender: UnboundedSender<Option<JupyterMessage>>,
    session: String,
}

struct Bound {
    shell: RouterSocket,
    control: RouterSocket,
    iopub: PubSocket,
    heartbeat: RepSocket,
    _stdin: RouterSocket,
}

impl Sockets {
    /// `receive` gets each message whose signature is right.
    pub fn bind(
        connection: &ConnectionInfo,
        receive: impl Fn(JupyterMessage, &Outbox) + Send + 'static,
    ) -> Result<Self> {
        let ConnectionInfo { ip, transport, .. } = connection;
        let address = ip.replace("localhost", "127.0.0.1").parse().ok().filter(IpAddr::is_loopback);
        ensure!(
            *transport == Transport::TCP,
            "the kernel speaks only tcp; start Jupyter with --transport=tcp"
        );
        let address = address.with_context(|| {
            format!("the kernel listens only on loopback, which {ip} is not; use 127.0.0.1, and ssh from elsewhere")
        })?;
        let wire = Wire::new(connection)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let bound = runtime.block_on(async {
            anyhow::Ok(Bound {
                shell: bind(address, connection.shell_port).await?,
                control: bind(address, connection.control_port).await?,
                iopub: bind(address, connection.iopub_port).await?,
                heartbeat: bind(address, connection.hb_port).await?,
                _stdin: bind(address, connection.stdin_port).await?,
            })
        })?;
        let (sender, outgoing) = unbounded_channel();
        let outbox = Outbox { sender, session: super::output::unguessable() };
        let own_outbox = outbox.clone();
        let receive = move |message| receive(message, &own_outbox);
        let thread = std::thread::spawn(move || runtime.block_on(bound.serve(wire, outgoing, receive)));
        Ok(Self { outbox, thread })
    }

    pub fn outbox(&self) -> Outbox {
        self.outbox.clone()
    }

    /// Sends what is left first.
    pub fn close(self) {
        let _ = self.outbox.sender.send(None);
        let _ = self.thread.join();
    }
}

async fn bind<S: Socket>(address: IpAddr, port: u16) -> Result<S> {
    let (mut socket, address) = (S::new(), SocketAddr::new(address, port));
    socket.bind(&format!("tcp://{address}")).await.with_context(|| format!("cannot listen on {address}"))?;
    Ok(socket)
}

impl Bound {
    /// A socket's error is about one client, which may have gone; the others are still served.
    async fn serve(
        mut self,
        mut wire: Wire,
        mut outgoing: UnboundedReceiver<Option<JupyterMessage>>,
        receive: impl Fn(JupyterMessage),
    ) {
        loop {
            let (channel, frames) = tokio::select! {
                frames = self.shell.recv() => (Channel::Shell, frames),
                frames = self.control.recv() => (Channel::Control, frames),
                ping = self.heartbeat.recv() => {
                    if let Ok(ping) = ping {
                        let _ = self.heartbeat.send(ping).await;
                    }
                    continue;
                }
                message = outgoing.recv() => {
                    let Some(message) = message.flatten() else { break };
                    let _ = self.send(&message, &wire).await;
                    continue;
                }
            };
            match frames.map(|frames| wire.read(frames)) {
                Ok(Ok(message)) => receive(message.with_channel(channel)),
                Ok(Err(cause)) => eprintln!("livecpp: dropped a message: {cause}"),
                Err(_) => {}
            }
        }
        tokio::time::sleep(LINGER).await;
    }

    async fn send(&mut self, message: &JupyterMessage, wire: &Wire) -> Result<()> {
        let frames = wire.write(message)?;
        Ok(match message.channel {
            Some(Channel::Shell) => self.shell.send(frames).await,
            Some(Channel::Control) => self.control.send(frames).await,
            _ => self.iopub.send(frames).await,
        }?)
    }
}

impl Outbox {
    pub fn reply(&self, request: &JupyterMessage, content: Value) {
        let reply = self.message(&request.header.msg_type.replace("_request", "_reply"), content, request);
        let _ = self.sender.send(Some(JupyterMessage { channel: request.channel.clone(), ..reply }));
    }

    /// To every client.
    pub fn publish(&self, kind: &str, content: Value, cause: &JupyterMessage) {
        let message = self.message(kind, content, cause).with_zmq_identities(vec![kind.to_owned().into()]);
        let _ = self.sender.send(Some(message));
    }

    pub fn while_busy(&self, request: &JupyterMessage, work: impl FnOnce()) {
        self.publish("status", json!({"execution_state": "busy"}), request);
        work();
        self.publish("status", json!({"execution_state": "idle"}), request);
    }

    fn message(&self, kind: &str, content: Value, cause: &JupyterMessage) -> JupyterMessage {
        let content = JupyterMessageContent::from_type_and_content(kind, content);
        JupyterMessage::new(content.expect("our messages follow the protocol"), Some(cause))
            .with_session(&self.session)
    }
}
