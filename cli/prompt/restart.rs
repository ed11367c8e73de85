//! `.restart` and `.replay`.

use super::commands::submissions;
use super::connection::Connection;
use super::evaluator::Evaluator;
use super::reply::{Failure, Reply, Sink};

pub fn restart(evaluator: &mut Evaluator, _: &str, sink: &mut dyn Sink) -> Reply {
    let is_alive = evaluator.connection.host.exited().is_none();
    if is_alive && !evaluator.connection.is_launched {
        return Err(Failure::request(
            "this prompt did not start the host, so it will not end it; .reset empties the session",
        ));
    }
    let mut earlier = evaluator.engine.read().session.submissions().to_vec();
    earlier.retain(|submission| Some(submission.plugin) > evaluator.startup.last_plugin);
    if !earlier.is_empty() {
        evaluator.replayable = earlier;
    }
    // The old host goes first: the new one may need its ports, files and windows.
    evaluator.end_host(sink)?;
    let options = evaluator.connection.again.clone();
    let (connection, engine) = Connection::open(&options, &evaluator.workspace, &evaluator.cancel())?;
    (evaluator.connection, *evaluator.engine.write()) = (connection, engine);
    let settings = std::mem::take(&mut evaluator.settings);
    evaluator.begin_with(settings.clone(), sink)?;
    for library in &settings.libraries {
        evaluator.open_library(library, sink)?;
    }
    evaluator.run_startup_file(sink);
    sink.notice(&match evaluator.replayable.len() {
        0 => "the host has started again".to_owned(),
        count => format!("the host has started again; .replay runs the earlier {} in it", submissions(count)),
    });
    Ok(None)
}

/// Stops at a submission that fails, and leaves those after it for the next `.replay`.
pub fn replay(evaluator: &mut Evaluator, _: &str, sink: &mut dyn Sink) -> Reply {
    if evaluator.replayable.is_empty() {
        return Err(Failure::request("there is nothing to replay; .restart keeps the session that it ends"));
    }
    let mut waiting = std::mem::take(&mut evaluator.replayable).into_iter();
    while let Some(submission) = waiting.next() {
        match evaluator.submit(&submission.text, submission.file(), sink) {
            Ok(ran) => ran.value.iter().for_each(|value| sink.value(value)),
            Err(mut failure) => {
                evaluator.replayable = waiting.collect();
                if !evaluator.replayable.is_empty() {
                    failure.report += &format!(
                        "\nnote: .replay goes on with the next {}",
                        submissions(evaluator.replayable.len())
                    );
                }
                return Err(Failure { at: None, ..failure });
            }
        }
    }
    Ok(None)
}
