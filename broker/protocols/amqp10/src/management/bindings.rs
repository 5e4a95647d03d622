//! Requests about bindings. A path names one by its ends, its key and a digest of its arguments.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use pillarbox_core::{BindingSpec, Destination, Session, Table};

use super::{Body, Outcome, Response, done, name, refusal, write_arguments};
use crate::address::percent_encode;

pub fn bind(body: &Body, core: &mut Session) -> Outcome {
    body.allow_only(&["source", "destination_queue", "destination_exchange", "binding_key", "arguments"])?;
    let destination = match (body.text("destination_queue")?, body.text("destination_exchange")?) {
        (Some(queue), None) => Destination::Queue(queue.into()),
        (None, Some(exchange)) => Destination::Exchange(exchange.into()),
        _ => return Err(refusal(400, "give 'destination_queue' or 'destination_exchange'")),
    };
    let source = body.text("source")?.ok_or_else(|| refusal(400, "'source' is missing"))?.into();
    let (key, arguments) = (body.text("binding_key")?.unwrap_or_default().into(), body.arguments()?);
    done(core.bind(BindingSpec { source, destination, key, arguments }))
}

pub fn list(query: &str, core: &Session) -> Outcome {
    let found = core.bindings_like(&read(&query.replace('+', "%20"), '&')?)?;
    Ok(Response::new(200, |body| {
        body.list(|list| {
            found.iter().fold(list, |list, BindingSpec { source, destination, key, arguments }| {
                let (field, letter, to) = match destination {
                    Destination::Queue(to) => ("destination_queue", 'q', to),
                    Destination::Exchange(to) => ("destination_exchange", 'e', to),
                };
                let [from, into, by] = [&**source, to, &key.lossy()].map(percent_encode);
                let location = format!("/bindings/src={from};dst{letter}={into};key={by};args={}", digest(arguments));
                list.map(|map| {
                    map.string("source").string(source).string(field).string(to).string("binding_key").text(key);
                    write_arguments(map.string("location").string(&location).string("arguments"), arguments)
                })
            })
        })
    }))
}

pub fn unbind(segment: &str, core: &mut Session) -> Outcome {
    let (wanted, given) = (read(segment, ';')?, field(segment, ';', "args").unwrap_or_default());
    let found = core.bindings_like(&wanted)?.into_iter().find(|own| digest(&own.arguments) == given);
    done(found.map_or(Ok(()), |binding| core.unbind(binding)))
}

/// All but the arguments.
fn read(fields: &str, separator: char) -> Outcome<BindingSpec> {
    let get = |key| field(fields, separator, key).map(name).transpose();
    let destination = get("dstq")?.map(Destination::Queue).or(get("dste")?.map(Destination::Exchange));
    let (source, destination) =
        get("src")?.zip(destination).ok_or_else(|| refusal(400, "a binding needs 'src', and 'dstq' or 'dste'"))?;
    let key = get("key")?.as_deref().unwrap_or_default().into();
    Ok(BindingSpec { source, destination, key, arguments: Table::default() })
}

fn field<'a>(fields: &'a str, separator: char, key: &str) -> Option<&'a str> {
    fields.split(separator).find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

/// A client looks it up just before it unbinds, so it need not outlast a version.
fn digest(arguments: &Table) -> String {
    let hash = || BuildHasherDefault::<DefaultHasher>::default().hash_one(format!("{arguments:?}"));
    if arguments.is_empty() { String::new() } else { format!("{:016x}", hash()) }
}
